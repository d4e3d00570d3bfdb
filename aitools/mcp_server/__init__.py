"""Serves an agent's tools to outside MCP clients."""
