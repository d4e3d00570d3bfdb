"""replace_text: one replacement across pages and chunks."""
