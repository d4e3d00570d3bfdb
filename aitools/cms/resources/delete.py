from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, ToolContext, ToolError
from aitools.cms.content.documents import Document
from aitools.cms.content.lookup import find_document
from aitools.cms.editing import deletion
from aitools.cms.editing.deletion import MAX_DELETED, Deletion
from aitools.cms.limits import check_batch
from aitools.cms.tool_base import NAME, DocumentTool, allows_any, list_of, schema
from aitools.models import Call
from aitools.toolkit import resolve_reference


class DeleteResource(DocumentTool[list[Deletion]]):
    name = "delete_resource"
    description = gettext_lazy("Deletes pages, with those below them, and posts.")
    prompt = (
        "Delete pages (with all below them) or posts, in all languages. This is live at once. To "
        "only hide one, unpublish it."
    )
    parameters = schema("resources", resources=list_of(NAME))
    groups = ("Publish content",)
    activity_label = gettext_lazy("Deleting the page…")
    done_label = gettext_lazy("Deleted the page")

    def has_permission(self, user: Any) -> bool:
        return allows_any(user, "delete", but="chunk")

    def may_see(self, target: str, context: ToolContext) -> bool:
        """A deleted page has no rights to ask, so it is shown to whoever had it deleted."""
        if super().may_see(target, context):
            return True
        is_theirs = Q(user=context.user) | Q(handovers__asker=context.user)
        own = Call.objects.filter(is_theirs, tool_class=self.name, status=Call.Status.SUCCEEDED)
        return resolve_reference(target) is None and any(
            target in targets for targets in own.values_list("targets", flat=True)
        )

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> list[Deletion]:
        check_batch(arguments["resources"])
        named = [find_document(name, context) for name in arguments["resources"]]
        if any(each.kind.name == "chunk" for each in named):
            raise ToolError(_("An alias is deleted in the admin, which shows where it is used."))
        documents = _outermost(named)
        if sum(1 + each.kind.below([each.owner]).count() for each in documents) > MAX_DELETED:
            message = _("That is more than %d pages. Delete some of the pages below first.")
            raise ToolError(message % MAX_DELETED)
        return [Deletion(document, context) for document in documents]

    def show(self, plan: list[Deletion], context: ToolContext) -> list[Change]:
        return [each.change for each in plan]

    def carry_out(
        self, plan: list[Deletion], arguments: dict[str, Any], context: ToolContext
    ) -> dict[str, Any]:
        deleted = []
        for each in plan:
            names = {key: v for key, v in each.document.summary().items() if key != "state"}
            deleted.append(names | {"note": each.change.note})
            each.write()
        return {"deleted": deleted}

    def take_back(self, changes: list[Change], context: ToolContext) -> None:
        for change in reversed(changes):
            deletion.restore(change, context)

    def clear_caches(self, changes: list[Change]) -> None:
        super().clear_caches(changes)
        for change in changes:
            if change.undo_data:
                deletion.clear_caches(change)


def _outermost(documents: list[Document]) -> list[Document]:
    """Each once, and none that goes with another anyway."""
    distinct = {each.target: each for each in documents}.values()
    owners = {each.kind: [d.owner for d in distinct if d.kind is each.kind] for each in distinct}
    return [
        each
        for each in distinct
        if not each.kind.below(owners[each.kind]).filter(pk=each.owner.pk).exists()
    ]
