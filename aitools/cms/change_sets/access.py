"""Who may work on a change set, and which of its items they see."""

from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _

from aitools import ToolContext
from aitools.api import Refused
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.tasks import task_of, work_on
from aitools.toolkit import may_chat


def context_for(change_set: ChangeSet, user: Any) -> ToolContext:
    """With the user loaded afresh, as rights are memoised on it. Raises Refused."""
    pk: Any = getattr(user, "pk", None)
    fresh = get_user_model()._default_manager.filter(pk=pk).first()
    if not may_chat(fresh):
        raise Refused(_("You may not use the assistant."))
    return ToolContext(user=fresh, site_id=change_set.site_id, language=change_set.language)


def visible_sets(user: Any) -> QuerySet[ChangeSet]:
    """Those to list for the user."""
    if not may_chat(user):
        return ChangeSet.objects.none()
    if user.has_perm("aitools_cms.view_changeset"):
        return ChangeSet.objects.all()
    return ChangeSet.objects.filter(Q(asker=user) | Q(reviewer=user) | Q(applier=user))


def visible_items(change_set: ChangeSet, user: Any) -> QuerySet[ChangeItem]:
    if not may_chat(user):
        return change_set.items.none()
    return items_in_sight(change_set, ToolContext(user=user, site_id=change_set.site_id))


def items_in_sight(change_set: ChangeSet, context: ToolContext) -> QuerySet[ChangeItem]:
    """The asker also sees the items whose content is gone, since someone has to untick them."""
    user, condition = context.user, Q(pk=None)
    if user.is_superuser:
        return change_set.items.all()
    for name, visible, existing in task_of(change_set).scopes(context):
        condition |= Q(kind=name, owner_id__in=visible)
        if user.pk == change_set.asker_id:
            condition |= Q(kind=name) & ~Q(owner_id__in=existing)
    return change_set.items.filter(condition)


def notice_for(change_set: ChangeSet, user: Any) -> str:
    """A notice may name any of the items, so it is told only to those who see them all."""
    if change_set.notice and visible_items(change_set, user).count() < change_set.items.count():
        return _("This change set has met a problem. Someone who sees all its items can read why.")
    return change_set.notice


def require_part_in(change_set: ChangeSet, user: Any) -> ToolContext:
    """For what concerns the whole set: it is the user's, or they could review all of it."""
    context = context_for(change_set, user)
    is_theirs = context.user.pk in (change_set.asker_id, change_set.reviewer_id)
    if is_theirs or context.user.is_superuser:
        return context
    if items_in_sight(change_set, context).count() < change_set.items.count():
        raise Refused(_("This change set has items that are hidden from you."))
    if not all(work_on(item, context).may_change() for item in change_set.items.defer("texts")):
        raise Refused(_("You may not change all that is in this change set."))
    return context


def locked(change_set_id: Any) -> ChangeSet:
    """The set as it is now. Others who ask for it wait until the transaction ends."""
    rows = ChangeSet.objects.filter(pk=change_set_id)
    # SQLite has no lock but that of a write.
    if not rows.update(task=F("task")):
        raise Refused(_("There is no such change set."))
    return rows.get()
