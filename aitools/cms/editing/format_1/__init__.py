"""Reads the cards and the undo data that were stored in format 1."""
