"""The tools for chunks, which are the aliases of djangocms-alias."""
