"""The only code that knows `openai` and the wire formats."""

from aitools.providers.errors import CallRejected, ContextFull, ProviderError
from aitools.providers.messages import (
    AssistantMessage,
    HistoryMessage,
    Image,
    Reply,
    Request,
    ToolCall,
    ToolDefinition,
    UserMessage,
)
from aitools.providers.provider import Provider, get_provider

__all__ = [
    "AssistantMessage",
    "CallRejected",
    "ContextFull",
    "HistoryMessage",
    "Image",
    "Provider",
    "ProviderError",
    "Reply",
    "Request",
    "ToolCall",
    "ToolDefinition",
    "UserMessage",
    "get_provider",
]
