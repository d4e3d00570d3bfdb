"""Hangs the chat's views on every admin site, under aitools-chat/."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path


def hang_on_admin_sites(*more: Callable[[AdminSite], list[URLPattern]]) -> None:
    """Django has no hook for adding a view to admin sites that others make, so this wraps one."""
    get_urls = AdminSite.get_urls
    if hasattr(get_urls, "has_chat"):
        return

    @wraps(get_urls)
    def get_urls_with_chat(site: AdminSite) -> list[Any]:
        sources: list[Callable[[AdminSite], list[Any]]] = [chat_urls, *more, get_urls]
        return [url for urls_of in sources for url in urls_of(site)]

    get_urls_with_chat.has_chat = True  # type: ignore[attr-defined]
    AdminSite.get_urls = get_urls_with_chat  # type: ignore[method-assign, assignment]


def chat_urls(site: AdminSite) -> list[URLPattern]:
    from aitools.chat.views import (
        calls,
        conversation,
        handing,
        history,
        page_preview,
        panel,
        polling,
        prompts,
        turn,
    )
    from aitools.chat.views.endpoint import endpoint

    def route(method: str, address: str, view: Callable[..., Any], **options: Any) -> URLPattern:
        return path(f"aitools-chat/{address}", endpoint(site, method, view), **options)

    return [
        route("GET", "", panel.panel, name="aitools_chat"),
        route("GET", "state/", panel.state),
        route("GET", "location/", panel.location),
        route("GET", "conversation/", conversation.show),
        route("POST", "send/", conversation.send),
        route("GET", "uploads/<int:pk>/", conversation.upload, name="aitools_chat_upload"),
        route("GET", "turns/<int:pk>/", polling.poll),
        route("POST", "turns/<int:pk>/decide/", turn.decide),
        route("GET", "turns/<int:pk>/preview/", page_preview.show),
        route("POST", "turns/<int:pk>/stop/", turn.stop),
        route("POST", "turns/<int:pk>/retry/", turn.retry),
        route("POST", "turns/<int:pk>/undo/", turn.undo),
        route("POST", "turns/<int:pk>/publish/", turn.publish),
        route("GET", "colleagues/", handing.form),
        route("POST", "turns/<int:pk>/hand-over/card/", handing.card),
        route("POST", "turns/<int:pk>/hand-over/drafts/", handing.drafts),
        route("POST", "turns/<int:pk>/hand-over/undo/", handing.undo),
        route("GET", "calls/<int:pk>/", calls.show),
        route("GET", "calls/<int:pk>/form/", calls.form),
        route("POST", "calls/<int:pk>/correct/", calls.correct),
        route("GET", "conversations/", history.search),
        route("POST", "conversations/<uuid:pk>/rename/", history.rename),
        route("POST", "conversations/<uuid:pk>/pin/", history.pin, kwargs={"pinned": True}),
        route("POST", "conversations/<uuid:pk>/unpin/", history.pin, kwargs={"pinned": False}),
        route("POST", "conversations/<uuid:pk>/delete/", history.delete),
        route("GET", "prompts/", prompts.search),
        route("POST", "prompts/save/", prompts.save),
        route("POST", "prompts/<int:pk>/delete/", prompts.delete),
    ]
