from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.utils.translation import gettext_lazy

from aitools import Change, ToolContext
from aitools.cms.grounding import intent
from aitools.cms.limits import check_batch, naming_item
from aitools.cms.preview.tools import ShownOnPage
from aitools.cms.resources.attached_pictures import AttachedPictures, remove_unused
from aitools.cms.resources.new_resource import NewResource
from aitools.cms.tool_base import (
    FIELDS,
    NAME,
    STRING,
    DocumentTool,
    allows_any,
    list_of,
    schema,
)


@dataclass(frozen=True)
class Creation:
    pictures: AttachedPictures
    resources: list[NewResource]


class CreateResource(ShownOnPage, DocumentTool[Creation]):
    name = "create_resource"
    description = gettext_lazy("Creates pages and posts as unpublished drafts.")
    prompt = (
        'Create unpublished pages, or posts with kind "post". content is HTML; attachment is a '
        "file, or file#heading, to use as text; blocks are {type, fields, children}. With copy_of, "
        "changes maps its blocks to new fields, HTML, {attachment} or '' to remove. Picture fields "
        "take attached photos."
    )
    parameters = schema(
        "resources",
        resources=list_of(
            schema(
                "title",
                title=STRING,
                kind=STRING,
                content=STRING,
                attachment=STRING,
                blocks={"type": "array", "items": FIELDS},
                copy_of=NAME,
                changes=FIELDS,
                parent=NAME,
                template=STRING,
                slug=STRING,
                meta_description=STRING,
                abstract=STRING,
                fields=FIELDS,
            )
        ),
        language=STRING,
    )
    has_format_1_wording = True
    takes_pictures = apps.is_installed("filer")
    activity_label = gettext_lazy("Creating the page…")
    done_label = gettext_lazy("Created the page")

    def has_permission(self, user: Any) -> bool:
        return allows_any(user, "add", but="chunk")

    def get_choices(self, context: ToolContext) -> dict[str, list[Any]]:
        return intent.for_creating(context)

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> Creation:
        check_batch(arguments["resources"])
        pictures = AttachedPictures(arguments, context)
        with pictures.standing_in() as named:
            resources = _plan(named, context)
        return Creation(pictures, resources)

    def show(self, plan: Creation, context: ToolContext) -> list[Change]:
        return [*(each.change for each in plan.resources), *plan.pictures.changes()]

    def carry_out(
        self, plan: Creation, arguments: dict[str, Any], context: ToolContext
    ) -> dict[str, Any]:
        resources = _plan(plan.pictures.store(), context) if plan.pictures.new else plan.resources
        return {"created": [each.write() for each in resources]}

    def take_back(self, changes: list[Change], context: ToolContext) -> str | None:
        pages = [each for each in changes if "kind" in each.undo_data]
        outcome = super().take_back(pages, context)
        for picture in (each for each in changes if "kind" not in each.undo_data):
            remove_unused(picture, context)
        return outcome


def _plan(arguments: dict[str, Any], context: ToolContext) -> list[NewResource]:
    planned: list[NewResource] = []
    for item in arguments["resources"]:
        with naming_item(item["title"]):
            earlier = [each.new for each in planned]
            planned.append(NewResource(item, arguments.get("language"), earlier, context))
    return planned
