"""A large site of landing pages, written in bulk as copies of one that the CMS has made."""

import copy
from collections import defaultdict
from typing import Any

from cms.models import CMSPlugin, Placeholder
from cms.utils.plugins import get_bound_plugins
from django.db import connection, transaction

from benchmarks import page_tree
from tests.cms.components import fill_landing


@transaction.atomic
def grow(size: int, editor: Any) -> None:
    """As `page_tree.grow`, with 30 components after each new page's text."""
    last = Placeholder.objects.order_by("pk").last()
    page_tree.grow(size, editor)
    placeholders = list(Placeholder.objects.filter(pk__gt=last.pk if last else 0))
    sample = Placeholder.objects.create(slot="content")
    fill_landing(sample)
    originals = list(get_bound_plugins(sample.get_plugins_list("en")))
    for start in range(0, len(placeholders), 500):
        _copy(originals, placeholders[start : start + 500])
    sample.cmsplugin_set.all().delete()
    Placeholder.objects.filter(pk=sample.pk).delete()
    connection.cursor().execute("ANALYZE")


def _copy(originals: list[Any], placeholders: list[Placeholder]) -> None:
    made: dict[int | None, list[Any]] = {None: [None] * len(placeholders)}
    own_rows = defaultdict(list)
    for original in originals:
        shared = {"language": "en", "plugin_type": original.plugin_type}
        made[original.pk] = CMSPlugin.objects.bulk_create(
            CMSPlugin(placeholder=holder, parent=parent, position=original.position + 2, **shared)
            for holder, parent in zip(placeholders, made[original.parent_id], strict=True)
        )
        for plugin in made[original.pk]:
            row = copy.copy(original)
            row.cmsplugin_ptr_id = plugin.pk
            own_rows[original._meta.concrete_model].append(row)
    for model, rows in own_rows.items():
        for start in range(0, len(rows), 1000):
            # bulk_create() does not take a model with a parent table.
            batch = rows[start : start + 1000]
            model._base_manager._insert(batch, fields=model._meta.local_concrete_fields)
