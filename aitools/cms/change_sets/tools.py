"""The calls by which a change set writes. They are in no group, so no agent is offered them."""

from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from djangocms_versioning.constants import PUBLISHED

from aitools import Change, Conflict, ToolContext, ToolError
from aitools.cms.change_sets import access, applying, progress
from aitools.cms.change_sets.companions import Companions
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.tasks import task_of, work_on
from aitools.cms.change_sets.tasks.base import Work
from aitools.cms.editing.publication import Publication
from aitools.cms.tool_base import DocumentTool, schema
from aitools.cms.translation_memory.models import TranslationSource
from aitools.toolkit import lock_targets, may_chat, reference_to

ID = {"type": "integer", "minimum": 1, "maximum": 2**63 - 1}
State = ChangeItem.State


class _ChangeSetTool(DocumentTool[list[Work]]):
    """The undo data of its changes name their items, so that an undo from the log finds them."""

    groups = ()
    undoers = {**DocumentTool.undoers, "memory": lambda document, change, context: None}

    def has_permission(self, user: Any) -> bool:
        return may_chat(user)

    def is_review(self, arguments: dict[str, Any], context: ToolContext) -> bool:
        """Whoever did not ask for the set is its second person, also for their own corrections."""
        return self.sets(arguments).exclude(asker=context.user).exists()

    def sets(self, arguments: dict[str, Any]) -> QuerySet[ChangeSet]:
        """The one that the call is about, if it exists."""
        raise NotImplementedError

    def write(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        # The plan has locked its targets, and working out a card would only prolong the lock.
        return self.carry_out(self.plan(arguments, context), arguments, context)

    def take_back(self, changes: list[Change], context: ToolContext) -> str | None:
        items = _items_of(changes)
        if not (first := items.select_related("change_set").first()):
            raise Conflict(_("There is no such change set."))
        change_set, task = first.change_set, task_of(first.change_set)
        note = None
        if task.is_live_at_once:
            task.take_back(changes, context)
        else:
            note = super().take_back(changes, context)
        if self.name == applying.PUBLISH_TOOL and not task.is_live_at_once:
            items.filter(is_written=True).update(state=State.APPLIED, published_by_call=None)
        else:
            items.update(state=State.UNDONE, is_written=False, ticked=False)
            remembered = {change.undo_data.get("memory") for change in changes}
            TranslationSource.objects.filter(pk__in=remembered - {None}).delete()
        if change_set.state == ChangeSet.State.SCHEDULED:
            notice = _("It is no longer scheduled, because a part of it has been undone.")
            progress.update(change_set, publish_at=None, notice=notice)
        if change_set.state not in (ChangeSet.State.PLANNING, ChangeSet.State.UNDONE):
            progress.update(change_set, state=progress.settled_state(change_set))
        return note

    def clear_caches(self, changes: list[Change]) -> None:
        super().clear_caches(changes)
        if item := _items_of(changes).first():
            task_of(item.change_set).clear_caches(changes)

    def apply(self, work: Work, context: ToolContext) -> None:
        item, first = work.item, len(context.changes)
        draft = work.write()
        _name_item(item, context, first)
        item.state = State.PUBLISHED if work.is_live_at_once else State.APPLIED
        item.is_written, item.fingerprint = True, draft.fingerprint if draft else ""
        item.save(update_fields=["state", "is_written", "fingerprint"])


class ApplyChangeItem(_ChangeSetTool):
    name = applying.APPLY_TOOL
    description = gettext_lazy("Writes one item of a change set when a reviewer applies the set.")
    prompt = "Write one reviewed item of a change set."
    parameters = schema("item", item=ID)
    activity_label = gettext_lazy("Applying an item of a change set…")
    done_label = gettext_lazy("Applied an item of a change set")

    def sets(self, arguments: dict[str, Any]) -> QuerySet[ChangeSet]:
        return ChangeSet.objects.filter(items=arguments["item"])

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> list[Work]:
        change_set = _locked(self.sets(arguments), context)
        item = access.items_in_sight(change_set, context).filter(pk=arguments["item"]).first()
        if not (item and item.state == State.READY):
            raise ToolError(_("This item has nothing that could be applied."))
        work = work_on(item, context)
        lock_targets([work.target])
        work.require_unchanged()
        return [work]

    def show(self, plan: list[Work], context: ToolContext) -> list[Change]:
        return plan[0].changes()

    def carry_out(self, plan: list[Work], arguments: dict[str, Any], context: ToolContext) -> Any:
        self.apply(plan[0], context)
        return {"change_set": plan[0].item.change_set_id}


class PublishChangeSet(_ChangeSetTool):
    name = applying.PUBLISH_TOOL
    description = gettext_lazy("Publishes a change set, all at once, when a reviewer asks for it.")
    prompt = "Publish the reviewed items of a change set."
    parameters = schema("change_set", change_set=ID)
    activity_label = gettext_lazy("Publishing a change set…")
    done_label = gettext_lazy("Published a change set")

    def sets(self, arguments: dict[str, Any]) -> QuerySet[ChangeSet]:
        return ChangeSet.objects.filter(pk=arguments["change_set"])

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> list[Work]:
        change_set = _locked(self.sets(arguments), context)
        items = list(applying.to_release(change_set))
        works = [work_on(item, context) for item in items]
        lock_targets(work.target for work in works)
        applying.require_publishable(change_set, items, context)
        if not all(work.item.is_written or work.is_live_at_once for work in works):
            raise ToolError(_("Apply the change set to drafts first."))
        return works

    def show(self, plan: list[Work], context: ToolContext) -> list[Change]:
        at_once = [change for work in plan if work.is_live_at_once for change in work.changes()]
        publications = self._publications(plan, context).values()
        return at_once + [change for each in publications for change in each.changes()]

    def carry_out(self, plan: list[Work], arguments: dict[str, Any], context: ToolContext) -> Any:
        publications = self._publications(plan, context)
        for work in plan:
            if work.is_live_at_once:
                self.apply(work, context)
            elif publication := publications.get(work):
                first = len(context.changes)
                publication.write(context)
                _name_item(work.item, context, first)
        ids = [work.item.pk for work in plan]
        ChangeItem.objects.filter(pk__in=ids).update(state=State.PUBLISHED)
        return {"items": ids}

    def _publications(self, plan: list[Work], context: ToolContext) -> dict[Work, Publication]:
        found = {work: work.written() for work in plan}
        drafts = {work: each for work, each in found.items() if each and each.state != PUBLISHED}
        for work, draft in drafts.items():
            if draft.fingerprint != work.item.fingerprint:
                raise Conflict(_("%s has been changed since.") % draft.label)
        return {
            work: Publication.of(draft, context, Companions(work.item))
            for work, draft in drafts.items()
        }


def _locked(sets: Any, context: ToolContext) -> ChangeSet:
    sets = sets.filter(site_id=context.site_id).exclude(state=ChangeSet.State.UNDONE)
    lock_targets(map(reference_to, sets))
    if change_set := sets.first():
        return change_set
    raise ToolError(_("There is no such change set."))


def _name_item(item: ChangeItem, context: ToolContext, first: int) -> None:
    context.changes[first:] = [
        replace(
            each, publish=None, undo_data=each.undo_data and {**each.undo_data, "item": item.pk}
        )
        for each in context.changes[first:]
    ]


def _items_of(changes: list[Change]) -> Any:
    return ChangeItem.objects.filter(pk__in={c.undo_data.get("item", 0) for c in changes})
