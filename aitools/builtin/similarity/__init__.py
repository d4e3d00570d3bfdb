"""Search by meaning. Subclass SimilaritySearch, or SearchTool for a search of your own."""

from typing import Any

from django.dispatch import receiver

from aitools import Tool, register_tools
from aitools.builtin.similarity.tools import Hit, SearchTool, SimilaritySearch

__all__ = ["Hit", "SearchTool", "SimilaritySearch"]


@receiver(register_tools)
def similarity_tool(sender: Any, **kwargs: Any) -> type[Tool]:
    return SimilaritySearch
