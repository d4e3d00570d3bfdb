"""The page on which a colleague reviews what was handed to them, and the rule that requires it."""

from dataclasses import replace
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.db.transaction import non_atomic_requests
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from aitools.admin.custom_pages import PagesMixin
from aitools.admin.display import labelled
from aitools.calls import second_person
from aitools.calls.access import may_chat
from aitools.calls.undo import can_undo, undo_calls
from aitools.calls.visibility import Viewer
from aitools.chat.steps import task_label
from aitools.diff import shown_change
from aitools.exceptions import Refused
from aitools.handovers import exchange
from aitools.handovers.display import exchange_of, keep_unsent
from aitools.handovers.handing import Envelope, hand_over_undo
from aitools.handovers.people import handovers_of
from aitools.handovers.reviewing import Card, approve, card_for, tick_of
from aitools.models import Call, Handover, ReviewRule
from aitools.tools.change import Change, resolve_reference

_SAYINGS: dict[str, Any] = {
    "comment": exchange.comment,
    "send_back": exchange.send_back,
    "withdraw": exchange.withdraw,
    "ask_again": exchange.ask_again,
}


class ReviewRuleAdmin(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one rule, so its form takes the place of a list."""
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        rule = ReviewRule.objects.first() or ReviewRule.objects.get_or_create(pk=1)[0]
        return redirect(f"{self.admin_site.name}:aitools_reviewrule_change", rule.pk)


class HandoverAdmin(PagesMixin):
    list_display = ["title", "state", "asker", "reviewer", "updated_at"]
    list_filter = ["state"]
    list_select_related = ["asker", "reviewer"]
    search_fields = ["title"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return may_chat(request.user)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_chat(request.user)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_change_permission

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        return lookup == "state__exact"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Handover]:
        return handovers_of(request.user)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": _("Hand-overs")} | (extra_context or {}))

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<path:object_id>/act/", self.act_view, "act"), *super().get_urls()]

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        handover = self.get_visible_object(request, object_id)
        if own_page := _page_of_subject(handover):
            return redirect(own_page)
        context = {"exchange": exchange_of(handover, request), **_outcome(handover, request.user)}
        if handover.is_waiting and context["exchange"]["is_reviewer"] and not handover.subject:
            try:
                card = card_for(handover)
                context |= {"card": card, "proposals": _proposals(card)}
            except Refused as refusal:
                context["problem"] = str(refusal)
        return self.render_page(request, "handover/detail.html", handover.title, **context)

    @non_atomic_requests
    def act_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        handover = self.get_visible_object(request, object_id)
        if request.method != "POST":
            raise PermissionDenied
        try:
            handover = _act(handover, request) or handover
        except Refused as refusal:
            keep_unsent(request)
            self.message_user(request, str(refusal), "error")
        return redirect(self.page_url("change", handover))


def _act(handover: Handover, request: Any) -> Handover | None:
    """Returns the new hand-over, if the button has made one."""
    post, user = request.POST, request.user
    action, text = post.get("action", ""), post.get("text", "")
    if action == "approve":
        unticked = set(post.getlist("box")) - set(post.getlist("tick"))
        approve(handover, post.get("token", ""), user=user, unticked=unticked, text=text)
    elif action == "hand_over_undo":
        return hand_over_undo(handover.made.all(), Envelope.posted(request), title=handover.title)
    elif action == "undo":
        rows = undo_calls(filter(can_undo, handover.made.all()), user)
        if rows and rows[-1].status != Call.Status.SUCCEEDED:
            raise Refused(rows[-1].result["error"])
    else:
        _SAYINGS.get(action, exchange.comment)(handover, text, user=user)
    return None


def _page_of_subject(handover: Handover) -> str:
    subject: Any = handover.subject and resolve_reference(handover.subject)
    return subject.get_absolute_url() if subject else ""


def _proposals(card: Card) -> list[dict[str, Any]]:
    if card.is_undo:
        changes = [change for call in reversed(card.calls) for change in _reversed(call)]
        return [{"label": _("What the undo would change"), "changes": map(shown_change, changes)}]
    return [
        {
            "label": task_label(call),
            "arguments": None if call.preview else labelled(call.arguments),
            "changes": [
                shown_change(change)
                | {
                    "tick": change.key and tick_of(position, change.key),
                    "is_ticked": change.key not in call.unticked,
                }
                for change in call.get_preview()
            ],
        }
        for position, call in enumerate(card.calls)
    ]


def _reversed(call: Call) -> list[Change]:
    changes = call.get_changes()
    edits = [change for change in changes if change.before != change.after] or changes
    return [replace(each, before=each.after, after=each.before, note="") for each in edits]


def _outcome(handover: Handover, user: Any) -> dict[str, Any]:
    made, viewer = list(handover.made.order_by("pk")), Viewer(user)
    undoable = list(filter(can_undo, made))
    is_for_two = any(map(second_person.reaches_visitors, undoable)) and second_person.is_required()
    may_undo_alone = user.pk == handover.reviewer_id and not is_for_two
    return {
        "made": [
            shown_change(c) for call in made if viewer.may_see(call) for c in call.get_changes()
        ],
        "is_undone": bool(made) and all(call.undone_by_id for call in made),
        "undo": undoable and ("alone" if may_undo_alone else "by_colleague"),
    }
