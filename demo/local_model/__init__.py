"""A small real model that the example site serves itself, so that it needs no API key."""
