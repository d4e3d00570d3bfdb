from dataclasses import dataclass, field
from typing import Any

from cms import operations
from cms.api import create_page
from cms.constants import TEMPLATE_INHERITANCE_MAGIC
from cms.models import Page, PageContent
from cms.operations.helpers import send_post_page_operation, send_pre_page_operation
from cms.utils import page_permissions
from cms.utils.conf import get_cms_setting
from cms.utils.placeholder import get_placeholders
from django.contrib.admin.models import ADDITION
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from aitools import Change, Denied, ToolContext, ToolError
from aitools.cms.content import edits, history, lookup, rights, slugs, texts
from aitools.cms.content.documents import Document, language_name, main_slot
from aitools.cms.content.given import as_html
from aitools.cms.content.paging import check_batch, naming_item
from aitools.cms.content.removal import creation_undo_data
from aitools.cms.content.tools import NAME, STRING, WriteTool, list_of, schema


@dataclass(eq=False)
class Place:
    """A page that exists or is about to, as the parent of new ones. Without either, the root."""

    page: Page | None = None
    title: str = ""
    path: str = ""
    tree_path: str = ""
    template: str = ""
    """What a child inherits."""
    is_planned: bool = False


@dataclass
class NewPage:
    parent: Place
    place: Place
    language: str
    slug: str
    template: str
    description: str
    slot: str = ""
    body: str = ""
    notes: list[str] = field(default_factory=list)

    def as_change(self, **extra: Any) -> Change:
        names = dict(get_cms_setting("TEMPLATES"))
        facts = {
            _("Title"): self.place.title,
            _("Address"): f"/{self.place.path}/",
            _("Below"): self.parent.title,
            pgettext("page", "Template"): names.get(self.place.template, ""),
            _("Description for search engines"): self.description,
        }
        head = "".join(format_html("<p>{}: {}</p>", *fact) for fact in facts.items() if fact[1])
        label = _("New page: %s") % f"{self.place.title} ({language_name(self.language)})"
        after, note = f"{head}<hr>{self.body}", " ".join(self.notes)
        return Change(label=label, format="html", live=False, after=after, note=note, **extra)


class CreateResource(WriteTool):
    name = "create_resource"
    description = gettext_lazy("Creates pages as unpublished drafts.")
    prompt = "Create new, unpublished pages. content is HTML. parent is a page's title, path or id."
    parameters = schema(
        "resources",
        resources=list_of(
            schema(
                "title",
                title=STRING,
                content=STRING,
                parent=NAME,
                template=STRING,
                slug=STRING,
                meta_description=STRING,
            )
        ),
        language=STRING,
    )
    permissions = ["cms.add_page", "cms.change_page"]
    activity_label = gettext_lazy("Creating the page…")
    done_label = gettext_lazy("Created the page")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        return [new.as_change() for new in _plan(arguments, context)]

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        return {"created": [_create(new, context) for new in _plan(arguments, context)]}


def _plan(arguments: dict[str, Any], context: ToolContext) -> list[NewPage]:
    check_batch(arguments["resources"])
    language = lookup.get_language(arguments.get("language"), context)
    planned: list[NewPage] = []
    for item in arguments["resources"]:
        with naming_item(item["title"]):
            planned.append(_plan_page(item, language, planned, context))
    return planned


def _plan_page(
    item: dict[str, Any], language: str, earlier: list[NewPage], context: ToolContext
) -> NewPage:
    title, description = (
        edits.field_value(name, item.get(name, "")) for name in ("title", "meta_description")
    )
    edits.check_field("title", title)
    edits.check_field("meta_description", description)
    parent = _find_parent(item.get("parent"), language, earlier, context)
    _require_right_to_add(parent, context)
    slug = _choose_slug(item, parent, language, earlier, context)
    template = _find_template(item.get("template"))
    place = Place(
        title=title,
        path=f"{parent.path}/{slug}".lstrip("/"),
        # No page has a step of zeros, so only grants on its ancestors reach this path.
        tree_path=parent.tree_path + "0" * Page.steplen,
        template=parent.template if template == TEMPLATE_INHERITANCE_MAGIC else template,
        is_planned=True,
    )
    if len(place.path) > slugs.MAX_PATH:
        raise ToolError(_("The address would be too long. Give a shorter slug."))
    new = NewPage(parent, place, language, slug, template, description)
    if not item.get("slug") and slug != slugs.slug_from(title):
        new.notes.append(_("Another page already has the address that this title would get."))
    if content := as_html(item.get("content", "")):
        _plan_text(new, content, context)
    return new


def _find_parent(
    name: str | int | None, language: str, earlier: list[NewPage], context: ToolContext
) -> Place:
    if not name or name == lookup.TOP_LEVEL:
        return Place(template=get_cms_setting("TEMPLATES")[0][0])
    for new in reversed(earlier):
        if str(name).strip("/ ").casefold() in (new.place.title.casefold(), new.place.path):
            return new.place
    document = lookup.find_page(name, context)
    page = document.owner
    child = Page(parent=page, path=page.path + "0" * Page.steplen, depth=page.depth + 1)
    return Place(
        page=page,
        title=document.title,
        path=slugs.path_below(page, "", language).rstrip("/"),
        tree_path=page.path,
        template=PageContent(page=child, language=language).get_template(),
    )


def _require_right_to_add(parent: Place, context: ToolContext) -> None:
    user, site = rights.fresh_user(context), context.site
    if parent.is_planned:
        allowed = rights.covers(page_permissions.get_add_perm_tuples(user, site), parent.tree_path)
    elif parent.page:
        allowed = page_permissions.user_can_add_subpage(user, parent.page, site)
    else:
        allowed = page_permissions.user_can_add_page(user, site)
    if not allowed:
        raise Denied(_("You may not add a page there."))


def _choose_slug(
    item: dict[str, Any], parent: Place, language: str, earlier: list[NewPage], context: ToolContext
) -> str:
    taken = {new.slug for new in earlier if new.parent.path == parent.path}
    slug = edits.field_value("slug", item.get("slug", ""))
    siblings = slugs.Siblings(parent.page, language, context.site_id, is_new=parent.is_planned)
    if not slug:
        return siblings.free_slug(item["title"], taken)
    siblings.check(slug, taken)
    return slug


def _find_template(name: str | None) -> str:
    if not name:
        return PageContent.TEMPLATE_DEFAULT
    templates = get_cms_setting("TEMPLATES")
    for path, label in templates:
        names = (path, str(label), path.rpartition("/")[2].removesuffix(".html"))
        if name.strip().casefold() in map(str.casefold, names):
            return path
    raise ToolError(
        _("There is no such template."), templates=[path for path, __ in templates][:50]
    )


def _plan_text(new: NewPage, content: str, context: ToolContext) -> None:
    grants = page_permissions.get_change_perm_tuples(context.user, context.site)
    if not rights.covers(grants, new.place.tree_path):
        raise Denied(_("You may add a page there, but not fill it. Leave out content."))
    edits.require_plugin_right(context, "add", texts.TEXT_PLUGIN)
    sample = PageContent(page=Page(), template=new.place.template)
    declared = [placeholder.slot for placeholder in get_placeholders(new.place.template)]
    slots = [slot for slot in declared if edits.takes_text(slot, sample)]
    if not slots:
        raise ToolError(_("That template has no slot for text. Give another template."))
    new.slot = main_slot(slots)
    new.body = texts.clean_body(content)
    new.notes += filter(None, [texts.sanitiser_note(content, new.body)])


def _create(new: NewPage, context: ToolContext) -> dict[str, Any]:
    operation, request = operations.ADD_PAGE_TRANSLATION, context.request
    token = send_pre_page_operation(request, operation, language=new.language)
    # Loaded again, because the tree takes a child's path from its parent's count of children.
    parent = new.parent.page and Page.objects.select_for_update().get(pk=new.parent.page.pk)
    page = new.place.page = create_page(
        new.place.title,
        new.template,
        new.language,
        slug=new.slug,
        meta_description=new.description,
        parent=parent,
        site=context.site,
        created_by=context.user,
        in_navigation=get_cms_setting("DEFAULT_IN_NAVIGATION"),
    )
    send_post_page_operation(request, operation, token, obj=page, language=new.language)
    draft = Document.lock(f"cms.page:{page.pk}", new.language)
    if new.body:
        edits.add_text(draft, new.slot, new.body, context)
    history.log_version(draft, context, pgettext("history", "Created"), ADDITION)
    undo = creation_undo_data(draft.reload(), with_owner=True)
    links = {"target": page, "url": draft.url, "publish": draft.publish_call}
    context.record(new.as_change(undo_data=undo, **links))
    note = {"note": " ".join(new.notes)} if new.notes else {}
    return {**draft.summary(), "path": f"/{new.place.path}/", "edit_url": draft.url, **note}
