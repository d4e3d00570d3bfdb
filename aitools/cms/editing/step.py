from typing import Any

from aitools import Change

Inverse = dict[str, Any]
"""What takes one change back. Blocks are named by their plugins' ids."""


class Step:
    """One edit, checked against one version. Making it raises if the edit cannot be made."""

    changes: list[Change]
    """For the card. An edit that would leave all as it is has none."""
    slots: set[str]
    """Those whose plugins it writes."""

    def apply(self) -> list[Inverse]:
        """Write it, if the version is a draft. Returns an inverse for each of `changes`."""
        raise NotImplementedError
