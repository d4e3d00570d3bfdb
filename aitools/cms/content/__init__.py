"""The content model: kinds, documents, their blocks and texts, and how they are found."""
