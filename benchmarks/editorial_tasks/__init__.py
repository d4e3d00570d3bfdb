"""Forty editorial tasks on the example site, for a real model."""
