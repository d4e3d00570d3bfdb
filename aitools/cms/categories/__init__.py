"""The categories of djangocms-alias as a tree. They group chunks and stored templates."""
