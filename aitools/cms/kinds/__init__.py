"""The kinds of content that come with the package: pages, chunks and posts."""
