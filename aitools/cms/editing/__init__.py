"""Checks edits, writes them to drafts, publishes those, and takes all of that back."""
