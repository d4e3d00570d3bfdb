"""translate_resource: a page's structure in another language, with the model's texts."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from html.parser import HTMLParser
from typing import Any

from cms import operations
from cms.api import create_page_content
from cms.models import PageContent
from cms.utils import page_permissions
from cms.utils.plugins import copy_plugins_to_placeholder
from django.contrib.admin.models import ADDITION
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, Denied, ToolContext, ToolError
from aitools.cms.content import edits, history, lookup, rights, texts
from aitools.cms.content.documents import Document, language_name
from aitools.cms.content.given import as_html
from aitools.cms.content.markup import readable
from aitools.cms.content.paging import naming_item
from aitools.cms.content.removal import creation_undo_data
from aitools.cms.content.slugs import Siblings
from aitools.cms.content.tools import NAME, STRING, WriteTool, list_of, schema
from aitools.cms.plugins.descriptions import describe
from aitools.cms.plugins.form import PluginForm
from aitools.cms.plugins.places import MAX_LISTED, find_plugin

_COPIED_SETTINGS = ("in_navigation", "soft_root", "limit_visibility_in_menu", "xframe_options")
_PIECE = re.compile(r"<(?:p|h[1-6]|li|t[dh])[\s>]")


class TranslateResource(WriteTool):
    name = "translate_resource"
    description = gettext_lazy("Copies a page into another language as a draft, with new texts.")
    prompt = (
        "Make a draft of a page in another language (a code). Read the page first. Translate its "
        "titles, its description and, in texts, the html of each block, keeping all tags. For a "
        "block of another type give its translated fields."
    )
    parameters = schema(
        "resource",
        "language",
        "title",
        resource=NAME,
        language=STRING,
        **dict.fromkeys(edits.FIELDS, STRING),
        texts=list_of(
            schema(
                "block",
                block=STRING,
                html=STRING,
                fields={"type": "object", "additionalProperties": True},
            )
        ),
        source_language=STRING,
    )
    # The CMS's form for a new language is its form for a new page.
    permissions = ["cms.add_page", "cms.change_page"]
    activity_label = gettext_lazy("Translating the page…")
    done_label = gettext_lazy("Translated the page")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        return _Translation(arguments, context).changes()

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        translation = _Translation(arguments, context)
        draft = translation.save()
        first, *others = translation.changes(url=draft.url, publish=draft.publish_call)
        context.record(replace(first, undo_data=creation_undo_data(draft, with_owner=False)))
        for change in others:
            context.record(change)
        result = {**draft.summary(), "slug": draft.content.slug, "edit_url": draft.url}
        if left := translation.empty_fields() + translation.untranslated():
            result |= {"untranslated": left[:MAX_LISTED], "note": _("Use edit_resource for these.")}
        if notes := " ".join(dict.fromkeys(filter(None, translation.notes.values()))):
            result["warning"] = notes
        return result


class _Translation:
    """Checks everything when it is made, and writes nothing before `save`."""

    def __init__(self, arguments: dict[str, Any], context: ToolContext) -> None:
        self.context = context
        self.language = lookup.get_language(arguments["language"], context)
        self.source = lookup.find_page(
            arguments["resource"], context, arguments.get("source_language")
        )
        self._require_rights()
        self._require_absent()
        self.fields = self._page_fields(arguments)
        self.bodies: dict[str, str] = {}
        self.values: dict[str, dict[str, Any]] = {}
        self.notes: dict[str, str] = {}
        self.shown = {address: _shown(each) for address, each in self.source.plugins.items()}
        for item in arguments.get("texts", []):
            with naming_item(item["block"]):
                self._plan_block(item)

    def empty_fields(self) -> list[str]:
        """Those that the original has."""
        originals = edits.text_fields(self.source).items()
        return [name for name, text in originals if text and not self.fields[name]]

    def untranslated(self) -> list[str]:
        blocks = edits.text_blocks(self.source).items()
        return [at for at, body in blocks if at not in self.bodies and readable(body)]

    def changes(self, **extra: Any) -> list[Change]:
        name = f"{self.fields['title']} ({language_name(self.language)})"
        change = partial(Change, target=self.source.target, live=False, **extra)
        lines = (f"{edits.FIELDS[field]}: {value}" for field, value in self.fields.items() if value)
        empty = ", ".join(str(edits.FIELDS[field]) for field in self.empty_fields())
        note = _("Not translated, and left empty: %s.") % empty if empty else ""
        changes = [change(label=_("New translation: %s") % name, after="\n".join(lines), note=note)]
        notes = self.notes | dict.fromkeys(self.untranslated(), _("Copied, not translated."))
        for address, plugin in self.source.plugins.items():
            changes.append(
                change(
                    label=f"{name}: {plugin.get_plugin_name()} ({address})",
                    after=self.shown[address],
                    format="html" if texts.is_text(plugin) else "text",
                    note=notes.get(address, ""),
                )
            )
        return changes

    def save(self) -> Document:
        # With the page locked, so that two calls cannot both find the language absent.
        self.source.reload()
        self._require_absent()
        draft = self._copy_structure()
        for address, body in self.bodies.items():
            texts.write_body(draft.plugins[address], body)
        for address, values in self.values.items():
            form = PluginForm(draft.plugins[address], draft, self.context)
            form.fill(values)
            form.save()
        message = _("Translated from %s") % language_name(self.source.language)
        history.log_version(draft, self.context, message, ADDITION)
        return draft.reload()

    def _require_rights(self) -> None:
        user, page = rights.fresh_user(self.context), self.source.owner
        may_add = page_permissions.user_can_add_page(user, page.site) or any(
            page_permissions.user_can_add_subpage(user, above, page.site)
            for above in filter(None, [page, page.parent])
        )
        if not (may_add and page_permissions.user_can_change_page(user, page, page.site)):
            raise Denied(_("You may not add a language to this page."))
        for plugin_type in sorted({each.plugin_type for each in self.source.plugins.values()}):
            edits.require_plugin_right(self.context, "add", plugin_type)

    def _require_absent(self) -> None:
        if existing := Document.load(self.source.owner, self.language):
            message = _("%s exists already. Change it with edit_resource and its language.")
            raise ToolError(message % existing.label)

    def _page_fields(self, arguments: dict[str, Any]) -> dict[str, str]:
        fields = {name: edits.field_value(name, arguments.get(name, "")) for name in edits.FIELDS}
        for name in edits.TEXT_FIELDS:
            edits.check_field(name, fields[name])
        page = self.source.owner
        siblings = Siblings(page.parent, self.language, page.site_id, page)
        fields["slug"] = fields["slug"] or siblings.free_slug(fields["title"])
        siblings.check(fields["slug"])
        return fields

    def _plan_block(self, item: dict[str, Any]) -> None:
        plugin, address = find_plugin(self.source, item["block"]), item["block"].strip()
        if address in self.bodies or address in self.values:
            raise ToolError(_("It is in the list twice. Give all its text at once."))
        if not texts.is_text(plugin):
            form = PluginForm(plugin, self.source, self.context)
            if not item.get("fields") or item.get("html"):
                raise ToolError(_("This is no text block. Give fields."), fields=[*form.editable])
            self.shown[address] = describe(form.fill(item["fields"]), form.form.cleaned_data)
            self.values[address] = item["fields"]
            return
        edits.require_plugin_right(self.context, "change", plugin.plugin_type)
        if not item.get("html", "").strip() or item.get("fields"):
            raise ToolError(_("This is a text block. Give its html."))
        edit = edits.block_edit(address, self.shown[address], as_html(item["html"]))
        _require_links(self.shown[address], edit.after or "")
        self.notes[address] = f"{edit.note} {_omissions(edit)}".strip()
        self.bodies[address] = self.shown[address] = edit.after or ""

    def _copy_structure(self) -> Document:
        source, page = self.source, self.source.owner
        settings = {name: getattr(source.content, name) for name in _COPIED_SETTINGS}
        # The page's ancestors may hand down another template in this language.
        template = source.content.template
        inherited = PageContent(page=page, language=self.language, template=template)
        if inherited.get_template(app_hooks=False) != source.content.get_template(app_hooks=False):
            template = source.content.get_template(app_hooks=False)
        operation = operations.ADD_PAGE_TRANSLATION
        with history.page_operation(operation, page, self.context, language=self.language):
            create_page_content(
                self.language,
                page=page,
                created_by=self.context.user,
                template=template,
                **self.fields,
                **settings,
            )
        draft = Document.lock(source.target, self.language)
        for slot, placeholder in source.placeholders.items():
            plugins = placeholder.get_plugins_list(source.language)
            copy_plugins_to_placeholder(plugins, draft.placeholders[slot], self.language)
        return draft


def _shown(plugin: Any) -> str:
    return texts.read_body(plugin) if texts.is_text(plugin) else describe(plugin)


def _omissions(edit: edits.Edit) -> str:
    """The card shows only the new text, where nobody would notice what a model left out."""
    source, translated = (len(_PIECE.findall(text or "")) for text in (edit.before, edit.after))
    message = _("The original has more paragraphs, headings or cells. Something may be missing.")
    return message if translated < source else ""


class _Links(HTMLParser):
    """Counts what a text links to or shows."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.targets: Counter[str] = Counter()
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        pointers = (pair for pair in attrs if pair[0] in ("href", "data-cms-href", "src"))
        self.targets.update(f'{name}="{value}"' for name, value in pointers)


def _require_links(source: str, translated: str) -> None:
    if lost := _Links(source).targets - _Links(translated).targets:
        keep = [target[:300] for target in lost][:MAX_LISTED]
        raise ToolError(_("Keep the text's links and images as they are."), keep=keep)
