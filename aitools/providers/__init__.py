"""The only code that knows the providers' SDKs and wire formats."""

from aitools.providers.backends.base import Backend
from aitools.providers.errors import (
    CallRejected,
    ContextFull,
    InvalidAnswer,
    ProviderError,
    RateLimited,
    TemporaryFailure,
)
from aitools.providers.messages import (
    AssistantMessage,
    HistoryMessage,
    Image,
    ProviderTool,
    ProviderToolUse,
    Reply,
    Request,
    Source,
    ToolCall,
    ToolDefinition,
    UserMessage,
)
from aitools.providers.provider import Provider, get_provider
from aitools.providers.schemas import function_definition
from aitools.providers.structured import parse_answer

__all__ = [
    "AssistantMessage",
    "Backend",
    "CallRejected",
    "ContextFull",
    "HistoryMessage",
    "Image",
    "InvalidAnswer",
    "Provider",
    "ProviderError",
    "ProviderTool",
    "ProviderToolUse",
    "RateLimited",
    "Reply",
    "Request",
    "Source",
    "TemporaryFailure",
    "ToolCall",
    "ToolDefinition",
    "UserMessage",
    "function_definition",
    "get_provider",
    "parse_answer",
]
