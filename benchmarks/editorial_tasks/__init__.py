"""Sixty requests to the Editor of the example site, for a real model."""
