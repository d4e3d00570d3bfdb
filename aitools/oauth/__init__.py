"""Lets MCP clients sign in with OAuth. django-oauth-toolkit speaks the protocol."""
