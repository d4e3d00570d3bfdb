"""An address with {placeholders} that arguments fill, and that they cannot otherwise change."""

import json
import re
from typing import Any
from urllib.parse import quote

from django.utils.translation import gettext as _

from aitools import ToolError

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PARTS = re.compile(
    r"(?P<origin>https?://[^/?#{}\s]+)(?P<path>/[^?#\s]*)?(?:\?(?P<query>[^#\s]*))?"
)


class UrlTemplate:
    def __init__(self, template: str) -> None:
        parts = _PARTS.fullmatch(template.strip())
        if not parts or {"{", "}"} & set(_PLACEHOLDER.sub("", template)):
            raise ToolError(
                _(
                    "Give an address such as https://api.example.com/items/{id}?lang={language}, "
                    "with placeholders only after the host."
                )
            )
        self.origin = parts["origin"]
        self.path = parts["path"] or "/"
        self.query = list(filter(None, (parts["query"] or "").split("&")))
        self.names = set(_PLACEHOLDER.findall(template))
        self.path_names = set(_PLACEHOLDER.findall(self.path))

    def fill(self, arguments: dict[str, Any], more_query: dict[str, Any]) -> str:
        """A part of the query whose argument is not given is left out."""

        def filled(text: str) -> str:
            return _PLACEHOLDER.sub(lambda match: _encoded(arguments[match[1]]), text)

        segments = []
        for segment in self.path.split("/"):
            segments.append(filled(segment))
            # Encoding leaves dots alone, and some servers decode slashes before they route.
            steps = re.split("%2F|%5C", segments[-1])
            if segments[-1] != segment and (steps == [""] or {".", ".."} & set(steps)):
                raise ToolError(_("A value in the path may not be empty, “.” or “..”."))
        query = [filled(p) for p in self.query if set(_PLACEHOLDER.findall(p)) <= arguments.keys()]
        query += [f"{_encoded(name)}={_encoded(value)}" for name, value in more_query.items()]
        return f"{self.origin}{'/'.join(segments)}{'?' if query else ''}{'&'.join(query)}"


def _encoded(value: Any) -> str:
    return quote(value if isinstance(value, str) else json.dumps(value), safe="", errors="replace")
