"""A button beside an admin form's text field that suggests what to write in it."""
