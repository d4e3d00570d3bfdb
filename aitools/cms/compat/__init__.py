"""Patches and private names of other packages, and what differs between their versions."""
