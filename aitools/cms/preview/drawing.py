"""Applies a change in a rehearsal, and draws one side of it in the site's template."""

from collections.abc import Callable
from functools import partial

from cms.models import Placeholder
from django.db import transaction
from django.utils.translation import gettext as _
from djangocms_versioning.models import Version

from aitools import Denied, ToolContext, ToolError
from aitools.cms.compat.drawing import keep_menu, render_version
from aitools.cms.content.documents import Document
from aitools.cms.editing import history
from aitools.cms.preview.hosts import lookalike, pages_showing
from aitools.cms.preview.marks import Marks, Snapshot
from aitools.cms.preview.new_files import temporary_files
from aitools.toolkit import Drawing, Side, lock_targets, rehearsal, scratch_caches


def draw_change(
    context: ToolContext, before: Document | None, apply: Callable[[], Document | None], side: Side
) -> Drawing:
    """`apply` writes the change to one document, and returns that as it is then.

    `before` is the version to compare with, or None if there is none. Nothing is left behind.
    """
    if before is None and side == "before":
        raise ToolError(_("There is no earlier version to show."))
    if before:
        require_visible(before, context)
    restore_menu = keep_menu(context.request, before.language) if before else lambda: None
    with temporary_files() as files, rehearsal():
        lock_targets([before.target] if before else [])
        old, state = Snapshot.of(before), before and before.state
        with transaction.atomic():
            with history.assisting(context, clear_cache=False):
                after = apply()
            if after is None:
                raise ToolError(_("There is no page to show."))
            require_visible(after, context)
            new = Snapshot.of(after)
            if before and before.content == after.content:
                # It stood in for its own draft. Links and lists look for it among what is live.
                Version.objects.filter(pk=before.version.pk).update(state=state)
            transaction.set_rollback(side == "before")
        if before and side == "before":
            restore_menu()
            html = _render(before, Marks(old, new), context)
            return Drawing(html, lambda: html)
        if old.settings == new.settings:
            restore_menu()
        html = files.inlined(_render(after, Marks(new, old), context))
    return Drawing(html, partial(_render_unchanged, before, after, context, restore_menu))


def require_visible(document: Document, context: ToolContext) -> None:
    with scratch_caches():
        if not document.kind.may_see(document.owner, context):
            raise Denied(_("The content is gone, or is hidden from you."))


def _render_unchanged(
    before: Document | None, after: Document, context: ToolContext, restore_menu: Callable[[], None]
) -> str:
    with rehearsal():
        restore_menu()
        document, nothing = before or lookalike(after, context), Snapshot.of(None)
        return _render(document, Marks(nothing, nothing), context) if document else ""


def _render(document: Document, marks: Marks, context: ToolContext) -> str:
    met = []

    def exchange(placeholder: Placeholder) -> Placeholder:
        """A preview takes an alias's newest version, which need not be the one to show."""
        if (placeholder.content_type_id, placeholder.object_id) not in versions:
            return placeholder
        met.append(placeholder)
        own = document.placeholders.get(placeholder.slot)
        return Placeholder.objects.get(pk=own.pk) if own and own != placeholder else placeholder

    def render(page: Document) -> str:
        address = page.kind.address(page.content)
        return render_version(
            page.content, page.language, address, context.request, marks.in_block, exchange
        )

    versions: set[tuple[int, int]] = set()
    for page in pages_showing(document, context):
        own = document.siblings().filter(language=document.language).values_list("pk", flat=True)
        versions = {(document.version.content_type_id, pk) for pk in own}
        html = render(page)
        if met:
            return html
    return marks.in_page(render(document))
