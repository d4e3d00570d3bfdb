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
from aitools.cms.chunks.usage import Usage
from aitools.cms.content import edits, history, lookup, texts
from aitools.cms.content.documents import Document, current, language_name
from aitools.cms.content.given import as_html
from aitools.cms.content.paging import check_batch, filled, naming_item
from aitools.cms.content.removal import creation_undo_data
from aitools.cms.content.searching import equals
from aitools.cms.content.tools import STRING, WriteTool, list_of, schema

_MAX_NAME = 120


@dataclass
class NewChunk:
    name: str
    language: str
    body: str
    note: str
    alias: Alias
    """Unsaved, unless an alias of that name is waiting for content in this language."""
    empty: Document | None = None
    """The content without plugins that the CMS makes when an editor first meets a static alias."""

    def as_change(self, **extra: Any) -> Change:
        if self.empty:
            return self.filling(self.empty).as_change(self.empty)
        label = _("New chunk: %s") % f"{self.name} ({language_name(self.language)})"
        where = ""
        if self.alias.static_code:
            where = _("It fills the place “%s” in the page templates.") % self.alias.static_code
        elif self.alias.category_id:
            where = _("In the category “%s”.") % self.alias.category
        note = f"{where} {self.note}".strip()
        return Change(label=label, format="html", live=False, after=self.body, note=note, **extra)

    def filling(self, empty: Document) -> edits.Edit:
        return edits.Edit(f"{empty.main_slot}:", None, self.body, self.note)


class CreateChunk(WriteTool):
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
    activity_label = gettext_lazy("Creating the chunk…")
    done_label = gettext_lazy("Created the chunk")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        return [new.as_change() for new in _plan(arguments, context)]

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        created, usage = [], Usage(context)
        for new in _plan(arguments, context):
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
            body = texts.clean_body(content)
            alias = _waiting_alias(name, context) or _new_alias(name, item, usage)
            note = texts.sanitiser_note(content, body)
            new = planned[name.casefold()] = NewChunk(name, language, body, note, alias)
            _check_vacant(new, context)
    return list(planned.values())


def _waiting_alias(name: str, context: ToolContext) -> Alias | None:
    aliases = Alias.objects.filter(Q(site=None) | Q(site=context.site_id)).order_by("pk")
    named = current(AliasContent).filter(equals("name", name)).values("alias")
    return aliases.filter(equals("static_code", name) | Q(pk__in=named)).first()


def _check_vacant(new: NewChunk, context: ToolContext) -> None:
    if not new.alias.pk:
        return
    if existing := Document.load(new.alias, new.language):
        if existing.plugins or not new.alias.static_code:
            raise ToolError(_("There is a chunk of that name. Edit it, or give another name."))
        edits.check_edits(existing, [new.filling(existing)], context)
        new.empty = existing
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
    if new.empty:
        return edits.write_edits(new.empty, [new.filling(new.empty)], context)
    alias, is_new = new.alias, not new.alias.pk
    if is_new:
        if not alias.category_id:
            name = DEFAULT_STATIC_ALIAS_CATEGORY_NAME if alias.static_code else _("General")
            alias.category = _default_category() or Category.objects.create(name=name)
        alias.save()
    contents = AliasContent.objects.with_user(context.user)
    content = contents.create(alias=alias, name=new.name, language=new.language)
    draft = Document(content).open_draft(context)
    if new.body:
        edits.add_text(draft, draft.main_slot, new.body, context)
    history.log_version(draft, context, pgettext("history", "Created"), ADDITION)
    undo = creation_undo_data(draft.reload(), with_owner=is_new)
    links = {"target": alias, "url": draft.url, "publish": draft.publish_call}
    context.record(new.as_change(undo_data=undo, **links))
    return draft
