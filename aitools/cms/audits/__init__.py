"""Checks of the whole site that need no model."""
