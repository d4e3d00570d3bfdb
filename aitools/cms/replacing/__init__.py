"""replace_text: one replacement across all content."""
