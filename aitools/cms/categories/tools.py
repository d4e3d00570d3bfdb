from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.admin.models import ADDITION, DELETION
from django.core.cache import cache
from django.db.models import ProtectedError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext
from djangocms_alias.models import Category
from parler.cache import get_translation_cache_key

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.categories.tree import CategoryTree
from aitools.cms.editing import history
from aitools.cms.limits import MAX_BATCH, OFFSET, check_batch
from aitools.cms.models import CategoryLink
from aitools.cms.template_rights import may, may_some
from aitools.cms.tool_base import NAME, STRING, ReadTool, WriteTool, list_of, schema
from aitools.toolkit import field_errors

PAGE_SIZE = 100
Translation = Category._meta.get_field("translations").related_model
# The admin shows the categories to each of these, as a list, a filter or a form's choices.
_SHOWN_TO = [
    f"djangocms_alias.{action}_{model}"
    for action in ("view", "add", "change")
    for model in ("category", "alias")
]
_CATEGORY = schema(
    "name", name=STRING, parent=NAME, children=list_of({"type": ["string", "object"]})
)


def _may_list(user: Any) -> bool:
    return any(map(user.has_perm, _SHOWN_TO)) or may(user, "add") or may_some(user, "change")


class GetCategories(ReadTool):
    name = "get_categories"
    description = gettext_lazy("Lists the categories of chunks and templates.")
    prompt = "Get the tree of the categories that group chunks and templates."
    parameters = schema(offset=OFFSET)
    activity_label = gettext_lazy("Reading the categories…")
    done_label = gettext_lazy("Read the categories")

    def has_permission(self, user: Any) -> bool:
        return user.is_staff and _may_list(user)

    def may_see(self, target: str, context: ToolContext) -> bool:
        return _may_list(context.user)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        tree = CategoryTree(context.language)
        ids = list(tree.walk())
        start = int(arguments.get("offset", 0))
        roots: list[dict[str, Any]] = []
        nodes: dict[int, dict[str, Any]] = {}
        for pk in ids[start : start + PAGE_SIZE]:
            nodes[pk] = node = {"id": pk, "name": tree.names[pk]}
            context.record_read(Category(pk=pk))
            if (parent := tree.parents.get(pk)) in nodes:
                nodes[parent].setdefault("children", []).append(node)
            else:
                if parent in tree.names:
                    node["parent"] = tree.names[parent]
                roots.append(node)
        result = {"categories": roots, "total": len(ids)}
        if start + PAGE_SIZE < len(ids):
            result |= {"more": True, "next_offset": start + PAGE_SIZE}
        return result


@dataclass(frozen=True)
class _Planned:
    name: str
    parent: str | None
    """The name of a category that exists, or of one that is planned before this one."""

    def change(self, **more: Any) -> Change:
        after = f"{self.parent} › {self.name}" if self.parent else self.name
        return Change(label=_("Category “%s”") % self.name, after=after, **more)


class CreateCategory(WriteTool):
    name = "create_category"
    description = gettext_lazy("Creates categories for chunks and templates.")
    prompt = "Create categories for chunks and templates. children: names, or {name, children}."
    parameters = schema("categories", categories=list_of(_CATEGORY))
    permissions = ["djangocms_alias.add_category"]
    is_backstage = True
    activity_label = gettext_lazy("Creating categories…")
    done_label = gettext_lazy("Created categories")

    def may_see(self, target: str, context: ToolContext) -> bool:
        return _may_list(context.user)

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        plan = _plan(arguments["categories"], CategoryTree(context.language))
        return [planned.change() for planned in plan]

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        tree = CategoryTree(context.language)
        created: dict[str, int] = {}
        results = []
        for planned in _plan(arguments["categories"], tree):
            category = Category.objects.language(context.language).create(name=planned.name)
            created[planned.name] = category.pk
            parent = planned.parent and (created.get(planned.parent) or tree.id_of(planned.parent))
            if parent:
                CategoryLink.objects.create(category=category, parent_id=parent)
            history.log(category, context, pgettext("history", "Created"), ADDITION)
            made = {"id": category.pk, "name": planned.name, "parent": parent}
            undo_data = {"version": 1, "language": context.language, **made}
            url = category.get_admin_change_url()
            context.record(planned.change(target=category, url=url, undo_data=undo_data))
            results.append({**made, "parent": planned.parent})
        return {"created": results}

    def take_back(self, changes: list[Change], context: ToolContext) -> None:
        if not context.user.has_perm("djangocms_alias.delete_category"):
            raise Denied(_("You may not delete categories."))
        for change in reversed(changes):
            category = _untouched(change.undo_data)
            history.log(category, context, _("Removed"), DELETION)
            try:
                category.delete()
            except ProtectedError as error:
                message = _("The category “%s” holds chunks or templates by now.")
                raise Conflict(message % change.undo_data["name"]) from error
            removal = {"label": change.label, "target": change.target, "before": change.after}
            context.record(Change(**removal, undo_data=change.undo_data))

    def clear_caches(self, changes: list[Change]) -> None:
        # Visitors see no categories. Only django-parler caches their names.
        places = ((change.undo_data["id"], change.undo_data["language"]) for change in changes)
        cache.delete_many([get_translation_cache_key(Translation, *place) for place in places])


def _plan(items: list[Any], tree: CategoryTree) -> list[_Planned]:
    check_batch(items)
    longest = Translation._meta.get_field("name").max_length
    plan: dict[str, _Planned] = {}
    for name, parent in _flatten(items):
        if len(plan) == MAX_BATCH:
            message = _("At most %d categories fit in one call. Split them over several calls.")
            raise ToolError(message % MAX_BATCH)
        if not 0 < len(name) <= longest:
            raise ToolError(_("A category's name needs 1 to %d characters.") % longest)
        if name.casefold() in plan or tree.id_of(name):
            message = _("There is a category “%s” already. Names are unique under all parents.")
            raise ToolError(message % name)
        if parent not in (None, ""):
            earlier = plan.get(str(parent).strip().casefold())
            parent = earlier.name if earlier else tree.names[tree.require(parent)]
        plan[name.casefold()] = _Planned(name, parent or None)
    return list(plan.values())


def _flatten(items: list[Any], parent: str | None = None) -> Iterator[tuple[str, Any]]:
    """Each name with its parent. The tool's schema stays small by describing one level only."""
    for item in items:
        category: dict[str, Any] = {"name": item} if isinstance(item, str) else item
        if errors := field_errors({**_CATEGORY, "additionalProperties": False}, category):
            raise ToolError(_("A category is not valid."), fields=errors)
        name = category["name"].strip()
        yield name, parent or category.get("parent")
        yield from _flatten(category.get("children", []), name)


def _untouched(made: dict[str, Any]) -> Category:
    """The category that a call created, unless someone has built on it or changed it."""
    links = CategoryLink.objects
    names = Translation.objects.filter(master=made["id"]).values_list("name", flat=True)
    parent = links.filter(category=made["id"]).values_list("parent_id", flat=True).first()
    if list(names) != [made["name"]] or parent != made["parent"]:
        raise Conflict(_("The category “%s” has been changed or deleted since.") % made["name"])
    if links.filter(parent=made["id"]).exists():
        raise Conflict(_("The category “%s” has gained children.") % made["name"])
    return Category.objects.get(pk=made["id"])
