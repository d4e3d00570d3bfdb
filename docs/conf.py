"""Sphinx's settings for the manual. The pages are plain Markdown, so a code host shows them too."""

project = "django-aitools"
extensions = ["myst_parser"]
myst_heading_anchors = 4
html_theme = "furo"
html_title = project
html_show_copyright = False
html_show_sourcelink = False
