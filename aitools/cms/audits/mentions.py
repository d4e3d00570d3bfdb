"""The links and pictures in a document, read without a query."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html.parser import HTMLParser
from typing import Any

from django.forms import ModelChoiceField, ModelMultipleChoiceField

from aitools.cms.content import plugin_fields
from aitools.cms.content.blocks import Block, Path
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import PluginField
from aitools.cms.content.registry import get_kinds

FILE, IMAGE = "filer.file", "filer.image"


@dataclass(frozen=True)
class Mention:
    path: Path
    address: str = ""
    """As it was typed."""
    reference: str = ""
    """Such as "cms.page:5". It goes before the address, as it does when the page is drawn."""
    lacks_alt: bool = False
    """It is a picture, and the document has no alt text of its own for it."""

    def place(self) -> dict[str, str]:
        return {"block": self.path.block} if self.path.block else {"field": self.path.field}


def mentions_in(document: Document) -> Iterator[Mention]:
    for unit in map(document.field_text, document.kind.fields):
        if unit.format == "html":
            yield from _in_html(unit.path, unit.value)
    if redirect := getattr(document.content, "redirect", ""):
        yield Mention(Path("redirect"), redirect)
    for key in document.owner._meta.concrete_fields:
        if is_image(key.related_model) and (pk := key.value_from_object(document.owner)):
            yield Mention(Path(key.name), reference=f"{IMAGE}:{pk}", lacks_alt=True)
    for block in document.tree().values():
        for field in _fields_that_point(block.type):
            if not plugin_fields.is_empty(value := field.read(block.plugin)):
                yield from _in_field(block, field, value)


def is_image(model: Any) -> bool:
    """By name, because filer need not be installed, and its image model can be swapped."""
    return any(base.__name__ == "BaseImage" for base in getattr(model, "__mro__", ()))


@cache
def _fields_that_point(plugin_type: str) -> list[PluginField]:
    fields = plugin_fields.fields_of(plugin_type) | plugin_fields.text_fields_of(plugin_type)
    return [
        each
        for each in fields.values()
        if each.role in ("html", "address")
        or plugin_fields.is_link(each.form_field)
        or _chosen_model(each)
    ]


@cache
def _label_of_destination(model: Any) -> str:
    if is_image(model):
        return IMAGE
    is_owner = any(model is kind.owner_model for kind in get_kinds().values())
    label = model._meta.label_lower
    return label if is_owner or label == FILE else ""


def _chosen_model(field: PluginField) -> str:
    """The label of the pages, files or pictures that the field picks one of."""
    choice = field.form_field
    if not isinstance(choice, ModelChoiceField) or isinstance(choice, ModelMultipleChoiceField):
        return ""
    model: Any = getattr(choice.queryset, "model", None)
    return _label_of_destination(model) if model else ""


def _in_field(block: Block, field: PluginField, value: Any) -> Iterator[Mention]:
    path = Path(field.name, block.address)
    if field.role == "html":
        yield from _in_html(path, str(value))
    elif field.role == "address":
        is_picture = field.name == "external_picture"
        yield Mention(path, str(value), lacks_alt=is_picture and not _has_own_alt(block))
    elif label := _chosen_model(field):
        # django-entangled keeps a choice as {"model": …, "pk": …}.
        if pk := value.get("pk") if isinstance(value, dict) else value:
            lacks_alt = label == IMAGE and not _has_own_alt(block)
            yield Mention(path, reference=f"{label}:{pk}", lacks_alt=lacks_alt)
    elif isinstance(value, dict) and value.get("internal_link"):
        yield Mention(path, reference=str(value["internal_link"]))
    elif isinstance(value, dict) and value.get("file_link"):
        yield Mention(path, reference=f"{FILE}:{value['file_link']}")


def _has_own_alt(block: Block) -> bool:
    for name, field in plugin_fields.fields_of(block.type).items():
        value = field.read(block.plugin) if name in ("attributes", "alt", "alt_text") else None
        alt = value.get("alt") if isinstance(value, dict) else value
        if isinstance(alt, str) and alt.strip():
            return True
    return False


def _in_html(path: Path, source: str) -> list[Mention]:
    lowered = source.lower()
    return _Tags(path, source).found if "href" in lowered or "<img" in lowered else []


class _Tags(HTMLParser):
    def __init__(self, path: Path, source: str) -> None:
        super().__init__()
        self.path = path
        self.found: list[Mention] = []
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if name := {"a": "href", "area": "href", "img": "src"}.get(tag):
            values = {key: value or "" for key, value in attrs}
            address, reference = values.get(name, ""), values.get(f"data-cms-{name}", "")
            # An empty alt text is how HTML says that a picture is only decoration.
            lacks_alt = tag == "img" and "alt" not in values
            self.found.append(Mention(self.path, address.strip(), reference, lacks_alt))
