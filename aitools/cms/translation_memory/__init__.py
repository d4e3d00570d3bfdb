"""What a translation remembers of its source, text by text and paragraph by paragraph."""
