"""What a tool provides so that its card can be shown on the page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from aitools.tools.change import Change
from aitools.tools.context import ToolContext

Side = Literal["before", "after"]


@dataclass(frozen=True)
class Drawing:
    """One side of a change, as a whole HTML page."""

    html: str
    """Its changed elements have the attribute `data-aitools-changed`."""
    unchanged: Callable[[], str]
    """Draws a page without the change. Outside addresses are fetched only if that has them."""


@dataclass(frozen=True)
class Subject:
    """One page of a card, with the changes that belong to it."""

    key: str
    """Calls that change the same page give the same key, unless that page is new."""
    label: str
    changes: list[Change]
    is_new: bool = False


class Showable:
    """Mix this into a tool whose writes stay in the database, and its cards get the button."""

    def subjects(self, changes: list[Change]) -> list[Subject]:
        """The pages of a preview. It is asked whenever a card is drawn, so it makes no query."""
        raise NotImplementedError

    def rehearse(
        self,
        subject: Subject,
        arguments: dict[str, Any],
        context: ToolContext,
        require_same: Callable[[list[Change]], None],
    ) -> Any:
        """Write the subject's part of the call, once `require_same` has had its fresh preview."""
        raise NotImplementedError

    def draw(
        self, subject: Subject, context: ToolContext, apply: Callable[[], Any], side: Side
    ) -> Drawing:
        """`apply` rehearses each call of the subject, and returns what the last one returned.

        The text of a ToolError is shown in place of the page.
        """
        raise NotImplementedError
