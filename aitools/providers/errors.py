class ProviderError(Exception):
    """The model could not answer. The text tells the user what to do, and holds no secret."""


class ContextFull(ProviderError):
    """The request is larger than the model's context."""


class CallRejected(ProviderError):
    """The provider itself found the model's tool call invalid, so the model may try again."""


class InvalidAnswer(ProviderError):
    """The model's answer is not the JSON that was asked for."""


class TemporaryFailure(ProviderError):
    """The same request may succeed in a moment."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds that the provider asked to wait, or 0 if it did not say."""


class RateLimited(TemporaryFailure):
    """The account has sent too much for now. An account without credit is not this."""
