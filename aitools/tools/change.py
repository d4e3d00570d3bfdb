import json
import re
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model

from aitools.text import storable

_OWN_PATH = re.compile(r"/(?!/)[^\s\\]*")


def reference_to(instance: Model) -> str:
    """How a row is named in the log: "app.model:pk"."""
    return f"{instance._meta.label_lower}:{instance.pk}"


def resolve_reference(reference: str) -> Model | None:
    """The row that a reference names, or None if it is gone or the reference names no row."""
    label, _, pk = reference.partition(":")
    try:
        return apps.get_model(label)._base_manager.filter(pk=pk).first()
    except (LookupError, ValueError, ValidationError):
        return None


@dataclass(frozen=True, kw_only=True)
class Change:
    """One thing that a call would change (from `preview`) or did change (`context.record`)."""

    label: Any
    """What it is, for people: "About us (English): Title"."""
    target: Any = ""
    """A model instance or a stable string. An instance is kept as "app.model:pk"."""
    before: Any = None
    """Any JSON value. None if the thing is new."""
    after: Any = None
    """Any JSON value. None if the thing is removed."""
    url: str = ""
    undo_data: dict[str, Any] = field(default_factory=dict)
    """JSON for `Tool.undo`. Give it a "version", because the log outlives your code."""
    format: Literal["text", "html"] = "text"
    """HTML is compared as readable text, with the source one click away."""
    live: bool | None = None
    """Whether it takes effect at once (True) or it goes to a draft (False), if that applies."""
    language: str = ""
    """The language of the content, where the target has a draft in each."""
    note: Any = ""
    """A warning or remark for the reviewer. A change may be nothing but a label and a note."""
    key: str = ""
    """Set it to let the reviewer untick this change; `context.is_selected(key)` then tells."""
    basis: str = ""
    """What else must stay as it is until the write, such as a hash. It is compared, not shown."""
    publish: dict[str, Any] | None = None
    """The call that takes this draft live: {"tool": class name, "arguments": {...}}.

    With "by_colleague": True, the user may only hand it over.
    """
    pictures_before: list[str] = field(default_factory=list)
    """Thumbnails of what it replaces, as paths on this site. Other addresses are not shown."""
    pictures_after: list[str] = field(default_factory=list)
    """Thumbnails of what it adds, or of the picture that it is about."""

    def __post_init__(self) -> None:
        target = reference_to(self.target) if isinstance(self.target, Model) else self.target
        object.__setattr__(self, "target", "" if target is None else str(target))

    @property
    def thumbnails(self) -> list[tuple[str, bool]]:
        """Each path, and whether its picture goes away. Looking at a card calls no other server."""
        gone = [path for path in self.pictures_before if path not in self.pictures_after]
        paths = (path for path in [*gone, *self.pictures_after] if _OWN_PATH.fullmatch(path))
        return [(path, path in gone) for path in paths]

    def as_json(self) -> dict[str, Any]:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return storable(json.loads(json.dumps(values, cls=DjangoJSONEncoder)))


def as_text(value: Any) -> str:
    """A `before` or `after` value in the form that is compared and shown."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True)
