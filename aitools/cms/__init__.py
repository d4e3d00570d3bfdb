"""Tools for django CMS. The only package that imports it."""
