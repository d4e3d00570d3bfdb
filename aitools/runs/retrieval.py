"""Runs the tools that an agent has attached as context, before the model sees a message."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from aitools.calls import path
from aitools.calls.access import Offer
from aitools.calls.caller import Caller
from aitools.models import Call, Message
from aitools.runs.job import Job
from aitools.runs.step_calls import activity_of

_LONGEST_QUERY = 1000


def fetch_context(message: Message, offers: Iterable[Offer], job: Job, caller: Caller) -> None:
    """Add their results to the message. One that fails is logged, and the chat goes on."""
    caller = replace(caller, source=Call.Source.CONTEXT)
    found = []
    for position, offer in enumerate(offer for offer in offers if offer.as_context):
        job.require_alive()
        call = caller.new_call(offer.record.name, position=position)
        job.feed.call_started(activity_of(offer))
        path.read_unasked(call, json.dumps(_arguments(offer, message.text)), caller)
        job.feed.stored()
        if call.status == Call.Status.SUCCEEDED:
            found.append(context_text(offer, call.result_json))
    if found:
        message.context = "\n\n".join([message.context, *found])
        message.save(update_fields=["context"])


def context_text(offer: Offer, result_json: str) -> str:
    # The result of an example, or one that was cut to size, may not be what the tool expects.
    with suppress(LookupError, TypeError):
        if text := offer.tool.as_context(json.loads(result_json)):
            return text
    return f"Result of {offer.record.name}, which may help: {result_json}"


def _arguments(offer: Offer, text: str) -> dict[str, Any]:
    query = offer.parameters.get("properties", {}).get("query")
    if not isinstance(query, dict):
        return {}
    return {"query": text[: min(query.get("maxLength", _LONGEST_QUERY), _LONGEST_QUERY)]}
