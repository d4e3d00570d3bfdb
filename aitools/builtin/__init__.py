"""Tools that need no CMS."""
