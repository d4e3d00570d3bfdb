from typing import Any


class ToolError(Exception):
    """A mistake that the model can correct. It reads the message and the keyword arguments."""

    def __init__(self, message: object, /, **details: Any) -> None:
        super().__init__(str(message))
        self.details = details


class Denied(ToolError):
    """The user may not do this."""


class Conflict(ToolError):
    """The target is no longer as it was when the change was shown or made."""


class Refused(Exception):
    """A message or decision was not accepted, and nothing was stored. The text is for the user."""
