"""Tool groups are shared between agents, so changing one needs its own permission."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _

from aitools.admin.transfer.cells import quoted
from aitools.admin.transfer.resource import RowImport
from aitools.models import ToolGroup, ToolRecord
from aitools.tools.registry import get_registry


def tools_named(names: Iterable[str]) -> dict[str, ToolRecord]:
    wanted = set(names)
    records = ToolRecord.objects.in_bulk(wanted, field_name="name")
    if unknown := sorted(wanted - records.keys()):
        message = _("There is no tool %s. If it is new or was renamed, import the tools first.")
        raise ValueError(message % ", ".join(map(quoted, unknown[:10])))
    return records


def add_group(name: str, job: RowImport) -> ToolGroup:
    group = ToolGroup(name=name)
    job.require("add", group)
    group.full_clean()
    group.save()
    job.log(group, _("Imported."), is_new=True)
    job.notes.append(_("Added the tool group %s.") % quoted(name))
    job.resource.new_groups.add(group.pk)
    return group


def authorize_change(group: ToolGroup, job: RowImport) -> None:
    # Filling a group is part of adding it.
    if group.pk not in job.resource.new_groups:
        job.require("change", group)
        job.log(group, _("Changed by the import of %s.") % quoted(job.instance))


def drop_if_abandoned(group: ToolGroup, job: RowImport) -> None:
    """A built-in group that was renamed on the other site would stay here as an empty twin."""
    is_built_in = any(group.name in tool.groups for tool in get_registry().classes.values())
    in_use = group.description or group.tools.exists() or group.attachments.exists()
    if is_built_in and not in_use and job.user.has_perm("aitools.delete_toolgroup"):
        job.notes.append(_("Removed the tool group %s, which is now empty.") % quoted(group))
        group.delete()


def group_as_json(group: ToolGroup) -> dict[str, Any]:
    members = sorted(group.tools.values_list("name", flat=True))
    return {"name": group.name, "description": group.description, "tools": members}


def group_from_json(item: dict[str, Any], job: RowImport) -> ToolGroup:
    """The group of that name, with the description and members that the item states."""
    group = ToolGroup.objects.filter(name=item["name"]).first()
    if group is None and "tools" not in item:
        raise ValueError(_("There is no tool group %s.") % quoted(item["name"]))
    group = group or add_group(item["name"], job)
    old = group_as_json(group)
    description, members = (
        item.get("description", group.description),
        item.get("tools", old["tools"]),
    )
    if (description, set(members)) != (old["description"], set(old["tools"])):
        authorize_change(group, job)
        group.description = description
        group.save()
        group.tools.set(tools_named(members).values())
    return group
