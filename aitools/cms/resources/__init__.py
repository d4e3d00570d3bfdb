"""The tools for pages, posts and the other kinds that a site registers."""
