from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.contrib.sessions.backends.signed_cookies import SessionStore
from django.db.models import Model
from django.http import HttpRequest
from django.utils import translation
from django.utils.module_loading import import_string

from aitools.conf import get_settings
from aitools.tools.change import Change, reference_to

if TYPE_CHECKING:
    from aitools.models import Agent, Call, Conversation, Run
    from aitools.providers import ToolDefinition


def active_language() -> str:
    return translation.get_language() or settings.LANGUAGE_CODE


def default_site_id() -> int | None:
    return getattr(settings, "SITE_ID", None)


@dataclass(kw_only=True)
class ToolContext:
    """Who is calling, and from where. Each call gets its own, with a freshly loaded user."""

    user: Any
    site_id: int | None = field(default_factory=default_site_id)
    locale: str = field(default_factory=active_language)
    """The language of the user's interface."""
    language: str = ""
    """The language of the content that the user is working on."""
    page: dict[str, Any] = field(default_factory=dict)
    """Where the user is, checked by the server: `target`, `label`, `language`, `selection`."""
    agent: "Agent | None" = None
    conversation: "Conversation | None" = None
    run: "Run | None" = None
    deferred_tools: "Sequence[ToolDefinition]" = ()
    """Tools that are offered, but whose definitions the model has not been given."""
    selected: frozenset[str] | None = None
    """Keys of the changes that were approved, or None if the call was not reviewed."""
    approved: "Call | None" = None
    """The log row, with its card, of a call that the user has reviewed."""
    may_guess: bool = False
    """Whether a card shows what the call is taken to mean, so that a misspelt name will do."""
    checkpoint: Callable[[int, int], None] = lambda done, total: None
    """See `Tool.writes_in_parts`."""
    changes: list[Change] = field(default_factory=list, init=False)
    targets: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.language = self.language or self.page.get("language") or settings.LANGUAGE_CODE

    def record(self, change: Change) -> None:
        """Put a change that was made in the log."""
        self.changes.append(change)

    def record_read(self, target: Model | str) -> None:
        """Name a thing that the result tells of: only those who may see it can read the log row."""
        self.targets.append(reference_to(target) if isinstance(target, Model) else target)

    def is_selected(self, key: str) -> bool:
        """Whether the change with this key is to be made. The reviewer may have unticked it."""
        return self.selected is None or key in self.selected

    @cached_property
    def site(self) -> Any:
        """The Site, or None without django.contrib.sites."""
        if self.site_id is None or not apps.is_installed("django.contrib.sites"):
            return None
        return apps.get_model("sites", "Site").objects.get(pk=self.site_id)

    @cached_property
    def request(self) -> HttpRequest:
        """A stand-in for the user's request, for ModelAdmins, forms and signals that need one."""
        request: Any = HttpRequest()
        request.method = "GET"
        request.path = request.path_info = "/"
        hosts = (host.lstrip(".") for host in settings.ALLOWED_HOSTS if host != "*")
        request.META = {"SERVER_NAME": next(hosts, "localhost"), "SERVER_PORT": "80"}
        request.user = self.user
        request.LANGUAGE_CODE = self.locale
        request.session = SessionStore()
        # Where Django's middleware puts it. `message_user` raises without one.
        request._messages = CookieStorage(request)
        if self.site:
            request.site = self.site
        if hook := get_settings().REQUEST_HOOK:
            import_string(hook)(request)
        return request
