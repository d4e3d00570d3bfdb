"""Keeps removed plugins as JSON, with all the rows that went with them, and brings them back."""

import json
from typing import Any

from cms.models import CMSPlugin
from django.contrib.admin.utils import NestedObjects
from django.core import serializers
from django.db import router
from django.utils.translation import gettext as _

from aitools import Conflict


def pack(plugins: list[CMSPlugin]) -> list[dict[str, Any]]:
    collector = NestedObjects(using=router.db_for_write(CMSPlugin))
    collector.collect(CMSPlugin.objects.filter(pk__in=[plugin.pk for plugin in plugins]))
    packed = []
    collected: dict[Any, Any] = collector.model_objs
    for model, rows in collected.items():
        # The links of many-to-many fields are among the rows, so the fields are left out.
        names = [field.name for field in model._meta.concrete_model._meta.local_concrete_fields]
        packed += json.loads(serializers.serialize("json", rows, fields=names))
    return packed


def unpack(packed: list[dict[str, Any]], spot: CMSPlugin) -> CMSPlugin:
    """Put them where the unsaved `spot` says, under their old ids, which texts refer to."""
    rows = list(serializers.deserialize("python", packed))
    nodes: list[Any] = [row.object for row in rows if type(row.object) is CMSPlugin]
    nodes.sort(key=lambda node: node.position)
    nodes[0].parent = spot.parent
    for position, node in enumerate(nodes, spot.position):
        node.position = position
        spot.placeholder.add_plugin(node)
    others = [row for row in rows if type(row.object) is not CMSPlugin]
    for row in others:
        row.save()
    for row in others:
        _require_targets(row.object)
    return nodes[0]


def _require_targets(row: Any) -> None:
    # The database would only say so at the commit.
    for field in row._meta.local_concrete_fields:
        if field.is_relation and (value := field.value_from_object(row)) is not None:
            targets = field.related_model._base_manager.filter(**{field.target_field.name: value})
            if not targets.exists():
                message = _("The plugin's %s has been deleted since.")
                raise Conflict(message % field.related_model._meta.verbose_name)
