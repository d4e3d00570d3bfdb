"""Finding and replacing in text and HTML. Nothing here knows of pages or versions."""
