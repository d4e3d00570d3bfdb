"""Blocks and their values in words that a client can read, and as a model reads them."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from django import forms
from django.utils import timezone
from django.utils.choices import flatten_choices
from django.utils.dateparse import parse_datetime
from django.utils.html import escape, strip_tags
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _
from django.utils.translation import override

from aitools.cms.content import icons
from aitools.cms.content.blocks import Block, stored_values
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import ABSENT, fields_of, inlines_of, is_empty, is_link
from aitools.cms.media_library import is_file_model, thumbnail
from aitools.cms.text.markup import readable
from aitools.toolkit import resolve_reference

Format = Literal["text", "html"]
Piece = tuple[Format, str]


def shown(form_field: Any, value: Any, language: str) -> str:
    """A stored value as its form shows it: choices and related rows by their names."""
    if isinstance(form_field, forms.BooleanField) and value is not None:
        value = form_field.initial if value is ABSENT else value
        return _("yes") if value else _("no")
    if is_empty(value):
        return ""
    if isinstance(form_field, forms.ModelChoiceField):
        return ", ".join(name_of(row, language) for row in _related(form_field, value))
    if is_link(form_field):
        return _link(value, language)
    if isinstance(form_field, forms.ChoiceField):
        choices: Any = flatten_choices(form_field.choices)  # type: ignore[arg-type]
        names = {str(key): strip_tags(str(name)) for key, name in choices}
        chosen = value if isinstance(value, list) else [value]
        return ", ".join(names.get(str(each)) or str(each) for each in chosen)
    if isinstance(form_field, forms.DateTimeField | forms.SplitDateTimeField):
        return _local_time(value)
    if isinstance(form_field, forms.MultiValueField) and isinstance(value, str):
        parts = zip(form_field.fields, form_field.widget.decompress(value), strict=False)
        return ", ".join(filter(None, (shown(field, part, language) for field, part in parts)))
    if icons.is_icon(form_field):
        return icons.in_words(value)
    return _listed(value)


def name_of(row: Any, language: str) -> str:
    """A page or an alias would otherwise add its state to its name, or have none as a draft."""
    if is_file_model(type(row)) and not row.is_public:
        return _("%s (private, so visitors do not see it)") % row
    document = Document.load(row, language)
    return document.title if document else str(row).removesuffix(" (Not published)")


def pictures(form_field: Any, old: Any, new: Any) -> dict[str, Any]:
    """For the Change of a field: the thumbnails of its stored values."""
    before, after = (_thumbnails(form_field, value) for value in (old, new))
    return {"pictures_before": before, "pictures_after": after}


def _thumbnails(form_field: Any, value: Any) -> list[str]:
    model = getattr(getattr(form_field, "queryset", None), "model", None)
    rows = _related(form_field, value) if is_file_model(model) else []
    return list(filter(None, map(thumbnail, rows)))


def thumbnails_in(blocks: Sequence[Block]) -> list[str]:
    return [
        path
        for block in blocks
        for name, field in fields_of(block.type).items()
        for path in _thumbnails(field.form_field, block.values[name])
    ]


def set_fields(block: Block) -> dict[str, Any]:
    """For a model: what is not at its default, in the shape in which it can be given back."""
    fields, language = fields_of(block.type), block.plugin.language
    found = {
        name: as_given(fields[name].form_field, value, language)
        for name, value in _set_values(block)
    }
    return found | {f"{name}_set": rows for name, rows in inline_rows(block).items() if rows}


def as_given(form_field: Any, value: Any, language: str) -> Any:
    """A stored value, with related rows as "name (#id)"."""
    if not isinstance(form_field, forms.ModelChoiceField):
        return value
    names = [f"{name_of(row, language)} (#{row.pk})" for row in _related(form_field, value)]
    return names if isinstance(form_field, forms.ModelMultipleChoiceField) else "".join(names)


def inline_rows(block: Block) -> dict[str, list[str]]:
    """Each row as a line, by the name of its model."""
    keys = {model._meta.model_name: key for model, key in inlines_of(block.type)}
    return {
        name: [
            row_in_words(row, stored_values(row, [keys[name]]), block.plugin.language)
            for row in rows
        ]
        for name, rows in block.inline_rows.items()
    }


def row_in_words(row: Any, values: dict[str, Any], language: str) -> str:
    fields = {name: row._meta.get_field(name).formfield() for name in values}
    texts = (
        (field, shown(field, values[name], language)) for name, field in fields.items() if field
    )
    return "; ".join(f"{field.label}: {text}" for field, text in texts if text)


def describe(blocks: Sequence[Block], *more: str) -> Piece:
    """Each block's type and a line for each field that is set, and then the lines in `more`."""
    pieces = [piece for block in blocks for piece in _pieces(block, blocks[0])]
    return joined([*pieces, *(("text", line) for line in more)])


def joined(pieces: Sequence[Piece]) -> Piece:
    if all(format == "text" for format, __ in pieces):
        return "text", "\n".join(text for __, text in pieces)
    as_html = (text if format == "html" else f"<p>{escape(text)}</p>" for format, text in pieces)
    return "html", "".join(as_html)


def brief(block: Block) -> str:
    """Its type, with its first words or else the first of the blocks inside it."""
    units = (unit for each in block.subtree() for unit in each.texts())
    words = next((readable(u.value) if u.format == "html" else u.value for u in units), "")
    if not words:
        fields, language = fields_of(block.type), block.plugin.language
        related = (
            shown(fields[name].form_field, value, language)
            for name, value in _set_values(block)
            if isinstance(fields[name].form_field, forms.ModelChoiceField)
        )
        words = next(related, "")
    return f"{block.name} “{Truncator(words).chars(60)}”" if words else block.name


def _set_values(block: Block) -> Iterator[tuple[str, Any]]:
    fields = fields_of(block.type)
    for name, value in block.values.items():
        # Words count even if they are the form's suggestion, since visitors read them.
        has_words = fields[name].role in ("text", "html") and not is_empty(value)
        if has_words or not fields[name].is_default(value):
            yield name, value


def _pieces(block: Block, outermost: Block) -> Iterator[Piece]:
    fields, depth, above = fields_of(block.type), 0, block
    while above.parent and above.parent is not outermost.parent:
        depth, above = depth + 1, above.parent
    yield "text", "› " * depth + block.name
    for name, value in _set_values(block):
        if fields[name].role == "html":
            yield "html", value or ""
        elif text := shown(fields[name].form_field, value, block.plugin.language):
            yield "text", f"{fields[name].label}: {text}"
    for name, rows in inline_rows(block).items():
        yield from (("text", f"{capfirst(name)}: {row}") for row in rows)


def _related(form_field: Any, value: Any) -> list[Any]:
    if isinstance(value, dict):
        # As django-entangled stores them.
        value = value.get("p_keys") or value.get("pk")
    keys = [key for key in (value if isinstance(value, list) else [value]) if not is_empty(key)]
    rows = form_field.queryset.model._base_manager.in_bulk(keys)
    return [rows[key] for key in keys if key in rows]


def _link(link: dict[str, Any], language: str) -> str:
    if "external_link" in link:
        return link["external_link"]
    row = resolve_reference(link.get("internal_link") or f"filer.file:{link.get('file_link')}")
    if row is None:
        return _("(deleted)")
    with override(language):
        address = getattr(row, "get_absolute_url", str)() or ""
    address += link.get("anchor", "")
    return f"{name_of(row, language)} ({address})" if address else name_of(row, language)


def _local_time(value: Any) -> str:
    if not (moment := parse_datetime(str(value))):
        return _listed(value)
    moment = timezone.localtime(moment) if timezone.is_aware(moment) else moment
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00")


def _listed(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ((key, each) for key, each in value.items() if not is_empty(each))
        return "; ".join(f"{key}: {_listed(each)}" for key, each in sorted(pairs))
    if isinstance(value, list):
        return ", ".join(map(_listed, value))
    return _("yes") if value is True else str(value)
