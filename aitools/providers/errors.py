class ProviderError(Exception):
    """The model could not answer. The text tells the user what to do, and holds no secret."""


class ContextFull(ProviderError):
    """The request is larger than the model's context."""


class CallRejected(ProviderError):
    """The provider itself found the model's tool call invalid, so the model may try again."""
