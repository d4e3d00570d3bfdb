"""Reads the documents and pictures that people attach, and hands them to tools."""
