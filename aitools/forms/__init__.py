"""Fills in admin forms from JSON, as a person would in a browser."""
