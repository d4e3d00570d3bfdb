"""Draws a page, a post or an alias with a change that is not made yet."""
