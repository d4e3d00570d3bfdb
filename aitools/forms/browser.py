"""What a browser posts for a form field that nobody has touched."""

import re
from html.parser import HTMLParser
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict

_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE][-+]?\d+)?")
_NEVER_POSTED = {"button", "file", "image", "reset", "submit"}


def untouched_value(bound: forms.BoundField) -> Any:
    """As the field's widget reads it from that post.

    It often differs from the initial value: a list without an empty choice posts its first, and
    an empty table of attributes gives {} and not None.
    """
    posted = _Inputs(str(bound)).posted
    return bound.field.widget.value_from_datadict(posted, MultiValueDict(), bound.html_name)


class _Inputs(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.posted = QueryDict(mutable=True)
        self._open: dict[str, str] = {}
        self._options: list[dict[str, str]] = []
        self._text = ""
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = {name: value or "" for name, value in attrs}
        kind, value = element.get("type", ""), element.get("value", "")
        if tag in ("select", "textarea"):
            self._open, self._options, self._text = element, [], ""
        elif tag == "option":
            self._options.append(element)
        elif tag == "input" and kind in ("checkbox", "radio"):
            self._post(element, [element.get("value", "on")] * ("checked" in element))
        elif tag == "input" and kind == "number":
            # A browser empties one whose value is no number, such as an initial False.
            self._post(element, [value if _NUMBER.fullmatch(value) else ""])
        elif tag == "input" and kind not in _NEVER_POSTED:
            self._post(element, [value])

    def handle_data(self, data: str) -> None:
        self._text += data

    def handle_endtag(self, tag: str) -> None:
        if tag == "textarea":
            self._post(self._open, [self._text.removeprefix("\n")])
        elif tag == "select":
            chosen = [option for option in self._options if "selected" in option]
            if "multiple" not in self._open:
                chosen = chosen[-1:] or self._options[:1]
            self._post(self._open, [option.get("value", "") for option in chosen])

    def _post(self, element: dict[str, str], values: list[str]) -> None:
        for value in values if "name" in element and "disabled" not in element else ():
            self.posted.appendlist(element["name"], value)
