from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from aitools.calls.access import load_user, may_chat
from aitools.calls.records import find_agent
from aitools.exceptions import Denied
from aitools.models import Agent, Call, Run
from aitools.providers import ToolDefinition
from aitools.tools.context import ToolContext, active_language, default_site_id


@dataclass(kw_only=True)
class Caller:
    """Who makes calls, and from where. It holds no right: each call loads those afresh."""

    user: Any
    source: str = Call.Source.API
    agent: Agent | None = None
    site_id: int | None = field(default_factory=default_site_id)
    locale: str = field(default_factory=active_language)
    language: str = ""
    page: dict[str, Any] = field(default_factory=dict)
    run: Run | None = None
    chosen: Collection[str] | None = None
    """Names that trusted code chose in place of the default and attached tools."""
    deferred_tools: Sequence[ToolDefinition] = ()
    asker_id: Any = None
    """The colleague whose hand-over the user is approving."""

    @property
    def rehearses(self) -> bool:
        return bool(self.run and self.run.rehearsal)

    def fresh_context(self) -> ToolContext:
        user = load_user(self.user.pk) if self.user else None
        if user is None or not user.is_active:
            raise Denied(_("The user's account is not active."))
        chats = self.source == Call.Source.CHAT or (self.run and self.run.uses_model)
        if chats and not may_chat(user):
            raise Denied(_("You may not use the assistant."))
        agent = self.agent and find_agent(self.agent.pk)
        if self.agent and not agent:
            raise Denied(_("The agent has been deleted."))
        return ToolContext(
            user=user,
            site_id=self.site_id,
            locale=self.locale,
            language=self.language,
            page=self.page,
            agent=agent,
            conversation=self.run.conversation if self.run else None,
            run=self.run,
            deferred_tools=self.deferred_tools,
        )

    def new_call(self, name: str, **fields: Any) -> Call:
        """An unsaved log row."""
        return Call(
            user_id=self.user.pk if self.user else None,
            user_name=self.user.get_username() if self.user else "",
            agent=self.agent,
            agent_name=self.agent.name if self.agent else "",
            tool_name=name[:64],
            site_id=self.site_id,
            source=self.source,
            run=self.run,
            **fields,
        )
