"""One request to the model, with no tools and no conversation."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from aitools.calls import outcomes
from aitools.calls.access import load_user, may_chat, may_use_agent
from aitools.calls.caller import Caller
from aitools.conf import get_settings
from aitools.exceptions import Refused
from aitools.models import Agent, Call, Run
from aitools.providers import (
    Image,
    InvalidAnswer,
    Provider,
    ProviderError,
    Reply,
    Request,
    UserMessage,
    get_provider,
    parse_answer,
)
from aitools.runs.accounting import totals_with
from aitools.runs.house_style import style_guide
from aitools.runs.limits import require_quota, require_size
from aitools.text import redact, storable
from aitools.tools.schemas import json_schema_problem


@dataclass(frozen=True, kw_only=True)
class Completion:
    text: str
    instructions: str = ""
    images: Sequence[Image] = ()
    schema: dict[str, Any] | None = None
    language: str = ""
    """The language whose house style the request carries."""
    provider: str = ""
    """An alias to use in place of the agent's provider and model."""
    purpose: str = "complete"
    """Its name in the log, and for DISABLED_TOOLS."""
    agent_prompt: bool = True
    """False takes only the agent's model and options."""


def is_switched_off(purpose: str) -> bool:
    config = get_settings()
    return not config.ENABLED or bool({"complete", purpose} & set(config.DISABLED_TOOLS))


def run_completion(completion: Completion, caller: Caller) -> Any:
    """The answer's text, or its JSON if there is a schema. Raises Refused or ProviderError.

    Nothing is stored until the model has answered, so no lock or chat slot is held meanwhile.
    """
    _admit(completion, caller)
    agent = caller.agent
    provider = get_provider(completion.provider or (agent.provider if agent else ""))
    request = _request(completion, agent, provider)
    require_quota(caller.user, provider, request.model)
    started, reply = time.monotonic(), None
    try:
        reply = provider.complete(request)
        answer = _answer(reply, completion.schema)
    except ProviderError as error:
        _store(completion, caller, reply, started, error=str(error))
        raise
    _store(completion, caller, reply, started, answer=answer)
    return answer


def _admit(completion: Completion, caller: Caller) -> None:
    user = load_user(getattr(caller.user, "pk", None))
    if not may_chat(user):
        raise Refused(_("You may not use the assistant."))
    if caller.agent and not may_use_agent(user, caller.agent, caller.site_id):
        raise Refused(_("You may not use the agent “%s”.") % caller.agent)
    if is_switched_off(completion.purpose):
        raise Refused(_("It is switched off in settings."))
    require_size(completion.text)
    if not (completion.text.strip() or completion.images):
        raise Refused(_("Write a message first."))
    if completion.schema is not None and (problem := json_schema_problem(completion.schema)):
        raise Refused(_("The schema of the answer is not valid: %s") % problem)


def _request(completion: Completion, agent: Agent | None, provider: Provider) -> Request:
    if completion.images and not provider.takes_images:
        raise Refused(_("This model cannot see images."))
    style = style_guide(completion.language).instructions(completion.text)
    prompt = agent.prompt if agent and completion.agent_prompt else ""
    parts = (prompt, completion.instructions, style)
    return Request(
        system=storable("\n\n".join(filter(None, parts))),
        messages=[UserMessage(text=storable(completion.text), images=list(completion.images))],
        model=agent.model if agent and not completion.provider else "",
        options=agent.model_options if agent else {},
        answer_schema=completion.schema,
    )


def _answer(reply: Reply, schema: dict[str, Any] | None) -> Any:
    if reply.truncated:
        raise InvalidAnswer(
            _("The answer reached its token limit, so it is incomplete. Ask for less at a time.")
        )
    return storable(reply.message.text.strip() if schema is None else parse_answer(reply, schema))


@transaction.atomic
def _store(
    completion: Completion,
    caller: Caller,
    reply: Reply | None,
    started: float,
    answer: Any = None,
    error: str = "",
) -> None:
    """A run, which usage and quotas count, and its row in the log."""
    duration_ms = round((time.monotonic() - started) * 1000)
    call = caller.new_call(completion.purpose, duration_ms=duration_ms)
    call.run = Run.objects.create(
        user_id=call.user_id,
        user_name=call.user_name,
        agent=call.agent,
        agent_name=call.agent_name,
        source=call.source,
        site_id=call.site_id,
        locale=caller.locale,
        status=Run.Status.FAILED if error else Run.Status.COMPLETED,
        error=storable(error),
        duration_ms=duration_ms,
        **(totals_with(Run(), reply) if reply else {"steps": 1}),
    )
    asked = {name: getattr(completion, name) for name in ("instructions", "text", "language")}
    call.arguments = {name: redact(storable(value)) for name, value in asked.items() if value}
    if completion.images:
        call.arguments["images"] = len(completion.images)
    if error:
        outcomes.set_result(call, Call.Status.FAILED, {"error": error})
    else:
        outcomes.set_result(call, Call.Status.SUCCEEDED, {"answer": answer})
    outcomes.store(call, was=call.status)
