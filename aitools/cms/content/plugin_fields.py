"""A plugin's fields as its admin form has them, and which of them hold words."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

from cms.models import CMSPlugin
from cms.plugin_pool import plugin_pool
from django import forms
from django.contrib.admin.utils import flatten_fieldsets
from django.utils.text import capfirst
from djangocms_text.fields import HTMLFormField
from djangocms_text.models import AbstractText

from aitools.cms.content.registry import answers_to, get_kinds
from aitools.cms.signals import register_plugin_adapters

Role = Literal["text", "html", "address", "setting"]

ABSENT: Any = ...
"""The value of a field that a JSON column has no key for."""

_TECHNICAL = re.compile(
    r"(?:^|_)(?:anchor|class|classes|code|colou?r|css|icon|id|identifier|ids|key|script|selector"
    r"|slug|style|template|token)(?:_|$)"
)
_WORDS_ALL_THE_SAME = re.compile(
    r"_(?:caption|description|heading|headline|label|message|title)$"
    r"|(?:^|_)(?:coupon|discount|post|postal|promo|zip)_code$"
)
_ADDRESS = re.compile(r"(?:^|_)(?:href|link|src|url)$")


@dataclass(frozen=True, kw_only=True)
class PluginAdapter:
    """Corrects the guess of which fields of some plugin types hold words."""

    plugin_types: Sequence[str]
    roles: Mapping[str, Role]
    """By field. "attributes.alt" is the key "alt" of the field "attributes"."""
    labels: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class PluginField:
    name: str
    label: Any
    role: Role
    form_field: Any
    column: str
    keys: tuple[str, ...] = ()
    """The way to the value inside a JSON column, as django-entangled keeps it."""
    is_editable: bool = True

    @property
    def lookup(self) -> str:
        return "__".join((self.column, *self.keys))

    def read(self, plugin: CMSPlugin) -> Any:
        """The stored value as JSON."""
        model_field = plugin._meta.get_field(self.column)
        value = model_field.value_from_object(plugin)
        if model_field.many_to_many:
            return [row.pk for row in value]
        for key in self.keys:
            value = value.get(key, ABSENT) if isinstance(value, dict) else ABSENT
        if value is ABSENT or value is None:
            return value
        return str(value) if isinstance(value, str) else json.loads(json.dumps(value, default=str))

    def write(self, plugin: CMSPlugin, value: Any) -> None:
        """Put a value from `read` back, without saving. Not for many-to-many fields."""
        if not self.keys:
            model_field = plugin._meta.get_field(self.column)
            setattr(plugin, model_field.attname, model_field.to_python(value))
            return
        holder = getattr(plugin, self.column)
        for key in self.keys[:-1]:
            holder = holder.setdefault(key, {})
        if value is ABSENT:
            holder.pop(self.keys[-1], None)
        else:
            holder[self.keys[-1]] = value

    def is_default(self, value: Any) -> bool:
        initial = self.form_field.initial
        initial = initial() if callable(initial) else initial
        if is_link(self.form_field) or value is ABSENT:
            return is_empty(value)
        return value == initial or (is_empty(value) and is_empty(initial))


def is_empty(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_empty, value.values() if isinstance(value, dict) else value))
    return value is False or value in ("", None, ABSENT)


def is_a(form_field: Any, class_name: str) -> bool:
    """By name, because the package of the class need not be installed."""
    return any(base.__name__ == class_name for base in type(form_field).__mro__)


def is_link(form_field: Any) -> bool:
    return is_a(form_field, "LinkFormField")


def role_of(name: str, form_field: Any) -> Role:
    """A guess from the field's class and name."""
    if isinstance(form_field, forms.URLField | forms.EmailField):
        return "address"
    is_special = isinstance(form_field, forms.JSONField | forms.SlugField | forms.UUIDField)
    is_technical = _TECHNICAL.search(name) and not _WORDS_ALL_THE_SAME.search(name)
    if not isinstance(form_field, forms.CharField) or is_special or is_technical:
        return "setting"
    if form_field.widget.is_hidden or is_a(form_field, "AttributesFormField"):
        return "setting"
    if isinstance(form_field, HTMLFormField):
        return "html"
    return "address" if _ADDRESS.search(name) else "text"


@cache
def fields_of(plugin_type: str) -> dict[str, PluginField]:
    """Those that are stored. A type that is not installed has none."""
    if plugin_type not in installed_types():
        return {}
    roles = _corrections(plugin_type, "roles")
    found = {
        each.name: replace(each, role=roles.get(each.name, each.role))
        for each in _stored_fields(installed_types()[plugin_type])
    }
    if issubclass(installed_types()[plugin_type].model, AbstractText):
        # The editor's own copy of the text, and its name.
        found = {name: each for name, each in found.items() if name not in ("json", "rte")}
        found["body"] = replace(found["body"], role="html", is_editable=True)
    return found


@cache
def text_fields_of(plugin_type: str) -> dict[str, PluginField]:
    """The fields, and the keys inside fields, that hold words or an address."""
    fields, labels = fields_of(plugin_type), _corrections(plugin_type, "labels")
    links: dict[str, Any] = {
        f"{name}.external_link": "address" for name in fields if is_link(fields[name].form_field)
    }
    found = dict(fields)
    for name, role in (links | _corrections(plugin_type, "roles")).items():
        outer, *keys = name.split(".")
        if keys and (whole := fields.get(outer)):
            label = labels.get(name, whole.label)
            found[name] = replace(
                whole, name=name, label=label, role=role, keys=(*whole.keys, *keys)
            )
    return {name: each for name, each in found.items() if each.role != "setting"}


def hides_words(each: PluginField) -> bool:
    """Another record, such as a picture or a product, a piece of code, or free JSON."""
    if isinstance(each.form_field, forms.ModelChoiceField):
        model = getattr(each.form_field.queryset, "model", None)
        is_searched = any(model is kind.owner_model for kind in get_kinds().values())
        return not is_searched and each.name != "thumbnail_options"
    return each.role == "setting" and isinstance(each.form_field.widget, forms.Textarea)


def installed_types() -> dict[str, Any]:
    plugin_pool.discover_plugins()
    return plugin_pool.plugins


@cache
def _adapters() -> list[PluginAdapter]:
    return list(answers_to(register_plugin_adapters))


def _corrections(plugin_type: str, attribute: str) -> dict[str, Any]:
    own = (adapter for adapter in _adapters() if plugin_type in adapter.plugin_types)
    return {name: value for adapter in own for name, value in getattr(adapter, attribute).items()}


def _stored_fields(plugin_class: Any) -> Iterator[PluginField]:
    """From the classes alone, so that a search needs neither a request nor a form for each row."""
    form, model = plugin_class.form, plugin_class.model
    inherited = {each.name for each in CMSPlugin._meta.get_fields()}
    columns = {n: f for n, f in forms.fields_for_model(model).items() if n not in inherited}
    entangled = getattr(form._meta, "entangled_fields", {})
    in_form = form._meta.fields if isinstance(form._meta.fields, list | tuple) else columns
    # Beside its JSON, an entangled model has columns of its own that nobody reads or edits.
    own = [name for name in columns if name not in entangled and (name in in_form or not entangled)]
    places = {name: (name, ()) for name in own} | {
        name: (column, tuple(form._meta.retangled_fields.get(name, name).split(".")))
        for column, names in entangled.items()
        for name in names
    }
    listed = flatten_fieldsets(
        plugin_class.fieldsets or [(None, {"fields": plugin_class.fields or ()})]
    )
    locked = {*plugin_class.readonly_fields, *(plugin_class.exclude or ())}
    for name, (column, keys) in places.items():
        form_field = form.base_fields.get(name) or columns[name]
        is_listed = bool(keys) or (name in in_form and (not listed or name in listed))
        yield PluginField(
            name=name,
            label=capfirst(form_field.label or name.replace("_", " ")),
            role="setting"
            if model._meta.get_field(column).is_relation
            else role_of(name, form_field),
            form_field=form_field,
            column=column,
            keys=keys,
            is_editable=is_listed and name not in locked,
        )


def inlines_of(plugin_type: str) -> Iterator[tuple[Any, str]]:
    """The model of each of the form's inlines, with the name of its key to the plugin."""
    if not (plugin_class := installed_types().get(plugin_type)):
        return
    for inline in plugin_class.inlines:
        for key in inline.model._meta.fields:
            if key.many_to_one and issubclass(plugin_class.model, key.related_model):
                yield inline.model, key.name


def inline_text_fields(model: Any) -> dict[str, Role]:
    roles = {name: role_of(name, each) for name, each in forms.fields_for_model(model).items()}
    return {name: role for name, role in roles.items() if role in ("text", "html")}
