from dataclasses import dataclass
from typing import Any

from django.contrib.admin.models import ADDITION
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext
from djangocms_alias.constants import DEFAULT_STATIC_ALIAS_CATEGORY_NAME
from djangocms_alias.models import Alias, AliasContent, Category

from aitools import Change, Denied, ToolContext, ToolError
from aitools.cms.categories.tree import find_category
from aitools.cms.content import lookup
from aitools.cms.content.chunk_usage import Usage
from aitools.cms.content.documents import Document, language_name
from aitools.cms.content.text_filters import equals
from aitools.cms.draft_tools import Destination
from aitools.cms.editing import creation, history, writing
from aitools.cms.editing.edits import add_text
from aitools.cms.limits import check_batch, filled, naming_item
from aitools.cms.preview.tools import ShownOnPage
from aitools.cms.text import bodies
from aitools.cms.text.model_output import as_html
from aitools.cms.tool_base import STRING, DocumentTool, list_of, schema

_MAX_NAME = 120


@dataclass
class NewChunk:
    name: str
    language: str
    body: str
    note: str
    alias: Alias
    """Unsaved, unless an alias of that name is waiting for content in this language."""
    filling: writing.Plan | None = None
    """For the empty content that the CMS makes when an editor first meets a static alias."""

    def as_change(self) -> Change:
        if self.filling:
            return self.filling.changes[0]
        label = _("New alias: %s") % f"{self.name} ({language_name(self.language)})"
        where = ""
        if self.alias.static_code:
            where = _("It fills the place “%s” in the page templates.") % self.alias.static_code
        elif self.alias.category_id:
            where = _("In the category “%s”.") % self.alias.category
        note = f"{where} {self.note}".strip()
        return Change(label=label, format="html", live=False, after=self.body, note=note)


class CreateChunk(ShownOnPage, DocumentTool[list[NewChunk]]):
    name = "create_chunk"
    description = gettext_lazy("Creates chunks (aliases) as unpublished drafts.")
    prompt = "Create new, unpublished chunks of shared content. content is HTML."
    parameters = schema(
        "chunks",
        chunks=list_of(schema("name", "content", name=STRING, content=STRING, category=STRING)),
        language=STRING,
    )
    permissions = [
        "djangocms_alias.add_alias",
        "djangocms_alias.change_aliascontent",
        "djangocms_text.add_text",
    ]
    has_format_1_wording = True
    activity_label = gettext_lazy("Creating the alias…")
    done_label = gettext_lazy("Created the alias")

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> list[NewChunk]:
        return _plan(arguments, context)

    def show(self, plan: list[NewChunk], context: ToolContext) -> list[Change]:
        return [new.as_change() for new in plan]

    def carry_out(
        self, plan: list[NewChunk], arguments: dict[str, Any], context: ToolContext
    ) -> dict[str, Any]:
        created, usage = [], Usage(context)
        for new in plan:
            draft = _create(new, context)
            details = {"edit_url": draft.url, "used_in": usage.of(draft.owner), "note": new.note}
            created.append(draft.summary() | filled(details))
        return {"created": created}


def _plan(arguments: dict[str, Any], context: ToolContext) -> list[NewChunk]:
    check_batch(arguments["chunks"])
    language, usage = lookup.get_language(arguments.get("language"), context), Usage(context)
    planned: dict[str, NewChunk] = {}
    for item in arguments["chunks"]:
        name = item["name"].strip()
        with naming_item(name):
            if not 0 < len(name) <= _MAX_NAME:
                raise ToolError(_("A name has 1 to %d characters.") % _MAX_NAME)
            if name.casefold() in planned:
                raise ToolError(_("That name is in the list twice."))
            content = as_html(item["content"])
            body = bodies.clean_body(content)
            alias = _waiting_alias(name, context) or _new_alias(name, item, usage)
            note = bodies.sanitiser_note(content, body)
            new = planned[name.casefold()] = NewChunk(name, language, body, note, alias)
            _check_vacant(new, context)
    return list(planned.values())


def _waiting_alias(name: str, context: ToolContext) -> Alias | None:
    aliases = Alias.objects.filter(Q(site=None) | Q(site=context.site_id)).order_by("pk")
    named = lookup.get_kind("chunk").current().filter(equals("name", name)).values("alias")
    return aliases.filter(equals("static_code", name) | Q(pk__in=named)).first()


def _check_vacant(new: NewChunk, context: ToolContext) -> None:
    if not new.alias.pk:
        return
    if existing := Document.load(new.alias, new.language):
        if existing.tree() or not new.alias.static_code:
            raise ToolError(_("There is a chunk of that name. Edit it, or give another name."))
        new.filling = writing.plan_edits(existing, [add_text(new.body)], context)
    elif not new.alias.static_code and not context.user.has_perm("djangocms_alias.change_alias"):
        raise Denied(_("That chunk exists in another language, and you may not translate it."))


def _new_alias(name: str, item: dict[str, Any], usage: Usage) -> Alias:
    alias, context = Alias(), usage.context
    # The CMS makes the alias for a template's static code only when someone logged in visits.
    for code, per_site in usage.static_aliases:
        if code.casefold() == name.casefold():
            alias = Alias(static_code=code, site=context.site if per_site else None)
    if item.get("category"):
        alias.category = find_category(item["category"], context.language)
    elif category := _default_category():
        alias.category = category
    elif not (alias.static_code or context.user.has_perm("djangocms_alias.add_category")):
        raise Denied(_("A chunk needs a category. There is none yet, and you may not add one."))
    return alias


def _default_category() -> Category | None:
    categories = Category.objects.order_by("pk")
    ordinary = categories.exclude(translations__name=DEFAULT_STATIC_ALIAS_CATEGORY_NAME)
    return ordinary.first() or categories.first()


def _create(new: NewChunk, context: ToolContext) -> Document:
    if new.filling:
        return Destination().write(new.filling, context)
    alias, is_new = new.alias, not new.alias.pk
    if is_new:
        if not alias.category_id:
            name = DEFAULT_STATIC_ALIAS_CATEGORY_NAME if alias.static_code else _("General")
            alias.category = _default_category() or Category.objects.create(name=name)
        alias.save()
    contents = AliasContent.objects.with_user(context.user)
    content = contents.create(alias=alias, name=new.name, language=new.language)
    draft = creation.fill(Document(content), [add_text(new.body)] if new.body else [], context)
    history.log_version(draft, context, pgettext("history", "Created"), ADDITION)
    creation.record(new.as_change(), draft, context, with_owner=is_new)
    return draft
