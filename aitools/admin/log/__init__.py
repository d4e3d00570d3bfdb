"""The read-only log of calls."""
