"""Tool groups are shared between agents, so changing one needs its own permission."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _

from aitools.admin.import_export.base_resource import RowImport
from aitools.admin.import_export.cells import quoted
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


def check_description(item: dict[str, Any], job: RowImport) -> None:
    """Each agent's row repeats it, and a later row must not undo an edit of an earlier one."""
    if "description" in item:
        stated = job.resource.group_descriptions
        row, text = stated.setdefault(item["name"], (job.number, item["description"]))
        if text != item["description"]:
            message = _("Row %(row)d gives the group %(name)s another description.")
            raise ValueError(message % {"row": row, "name": quoted(item["name"])})


def group_from_json(item: dict[str, Any], job: RowImport) -> ToolGroup:
    """The group of that name, with the item's description.

    Its members belong to the tools file. Those that the item lists only fill a group that it adds.
    """
    group = ToolGroup.objects.filter(name=item["name"]).first()
    if group is None:
        if not item.keys() & {"tools", "description"}:
            raise ValueError(_("There is no tool group %s.") % quoted(item["name"]))
        group = add_group(item["name"], job)
        group.tools.set(tools_named(item.get("tools", ())).values())
    elif "tools" in item and set(item["tools"]) != set(group.tools.values_list("name", flat=True)):
        message = _("The group %s keeps its tools. Change them in the tools file.")
        job.notes.append(message % quoted(group))
    if item.get("description", group.description) != group.description:
        authorize_change(group, job)
        group.description = item["description"]
        group.save()
    return group
