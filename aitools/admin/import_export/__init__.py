"""Import and export of tools and agents, and export of the log, on django-import-export."""
