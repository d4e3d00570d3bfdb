"""Keeps deleted rows as JSON, with all the rows that went with them, and brings them back."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from cms.models import CMSPlugin
from django.apps import apps
from django.contrib.admin.utils import NestedObjects
from django.core import serializers
from django.db import router
from django.utils.translation import gettext as _

from aitools import Conflict
from aitools.cms.editing import html_columns

Packed = list[dict[str, Any]]


def collect(rows: Sequence[Any]) -> Any:
    """What deleting them would take along or alter."""
    collector = NestedObjects(using=router.db_for_write(type(rows[0])))
    collector.collect(list(rows))
    return collector


def rows_of(collector: Any) -> Packed:
    packed = []
    for model, rows in collector.model_objs.items():
        # The links of many-to-many fields are among the rows, so the fields are left out.
        names = [field.name for field in model._meta.concrete_model._meta.local_concrete_fields]
        packed += _as_json(serializers.serialize("python", rows, fields=names))
    return packed


def pointers_of(collector: Any) -> list[list[Any]]:
    """The keys that the deletion empties: each one's model, row, column and two values."""
    pointers = [
        [field.model._meta.label, row.pk, field.attname, field.value_from_object(row), emptied]
        for (field, emptied), batches in collector.field_updates.items()
        for rows in batches
        for row in rows
    ]
    return _as_json(pointers)


def load(packed: Packed) -> list[Any]:
    """Each has its unsaved row as `object`. A column that the site has dropped since is ignored."""
    return list(serializers.deserialize("python", packed, ignorenonexistent=True))


def put_back(rows: Sequence[Any], pointers: Sequence[list[Any]] = ()) -> None:
    """Under their old ids. A key that someone has set since stays."""
    for row in rows:
        row.save(force_insert=True)
        html_columns.put_back(row.object, html_columns.at_risk(row.object))
    _require_targets([row.object for row in rows])
    for label, pk, column, value, emptied in pointers:
        untouched = apps.get_model(label)._base_manager.filter(pk=pk, **{column: emptied})
        untouched.update(**{column: value})


def pack(plugins: list[CMSPlugin]) -> Packed:
    return rows_of(collect(list(CMSPlugin.objects.filter(pk__in=[each.pk for each in plugins]))))


def unpack(packed: Packed, spot: CMSPlugin) -> CMSPlugin:
    """Put them where the unsaved `spot` says, under their old ids, which texts refer to."""
    rows = load(packed)
    nodes: list[Any] = [row.object for row in rows if type(row.object) is CMSPlugin]
    nodes.sort(key=lambda node: node.position)
    nodes[0].parent = spot.parent
    if CMSPlugin.objects.filter(pk__in=[node.pk for node in nodes]).exists():
        raise Conflict(_("This has already been undone."))
    for position, node in enumerate(nodes, spot.position):
        node.placeholder, node.position = spot.placeholder, position
        spot.placeholder.add_plugin(node)
    put_back([row for row in rows if type(row.object) is not CMSPlugin])
    return nodes[0]


def _as_json(value: Any) -> Any:
    # Django's own JSON would round the time that is a block's identity.
    return json.loads(json.dumps(value, default=str))


def _require_targets(rows: Sequence[Any]) -> None:
    # The database would only say so at the commit.
    wanted = defaultdict(set)
    for row in rows:
        for field in row._meta.concrete_model._meta.local_concrete_fields:
            if field.is_relation and (value := field.value_from_object(row)) is not None:
                wanted[field.related_model, field.target_field.name].add(value)
    for (model, key), values in wanted.items():
        if len(model._base_manager.in_bulk(values, field_name=key)) < len(values):
            message = _("Its %s has been deleted since.")
            raise Conflict(message % model._meta.verbose_name)
