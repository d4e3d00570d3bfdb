"""The tools for pages."""
