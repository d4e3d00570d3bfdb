"""Tools for plugins of any type, which work through the admin form of each."""
