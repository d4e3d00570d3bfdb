"""The tools for blocks of any type."""
