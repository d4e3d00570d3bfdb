"""Page templates that live in the database."""
