"""Reads a conversation from its rows into the form that providers take."""

import json
from collections import defaultdict
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, QuerySet
from django.db.models.functions import Coalesce

from aitools.models import Call, Message, Run, Upload
from aitools.prepared import prepared
from aitools.providers import AssistantMessage, HistoryMessage, Image, ToolCall, UserMessage

NOT_RUN = json.dumps({"error": "This was not run."})


class _Ended(NamedTuple):
    message: int
    position: int
    status: str
    result_json: str
    corrected: bool
    unticked: list[str]


def last_message(run: Run, parent: Call | None) -> Message | None:
    return next(iter(_last_message(run.pk, parent.pk if parent else 0)), None)


def load_history(run: Run, parent: Call | None) -> list[HistoryMessage]:
    """The conversation up to this run, or the side conversation of the sub-agent at `parent`."""
    rows = _messages(run.conversation_id, parent.pk if parent else 0, run.pk)
    ended = map(_Ended._make, _calls(run.conversation_id))
    results = {(call.message, call.position): result_for_model(call) for call in ended}
    uploads = defaultdict(list)
    for upload in _uploads(run.conversation_id):
        uploads[upload.message_id].append(upload)
    history: list[HistoryMessage] = []
    for pk, role, text, context, requests, opaque in rows:
        if role == Message.Role.USER:
            history.append(_user_message(text, context, uploads.get(pk, [])))
            continue
        calls = [
            ToolCall(**request, result=results.get((pk, position), NOT_RUN))
            for position, request in enumerate(requests)
        ]
        history.append(AssistantMessage(text=text, calls=calls, opaque=opaque))
    return history


def result_for_model(call: Call | _Ended) -> str:
    """A call's result, and what the user changed about the call."""
    if call.status in Call.OPEN:
        return NOT_RUN
    if call.corrected:
        note = "The user corrected the arguments first."
    elif call.unticked:
        note = f"The user left out {len(call.unticked)} of the changes, on purpose."
    else:
        return call.result_json
    return f'{{"note": "{note}", "result": {call.result_json}}}'


def _under(parent: Any) -> QuerySet[Message]:
    """0 stands for the conversation itself."""
    return Message.objects.alias(
        under=Coalesce("parent", 0, output_field=BigIntegerField())
    ).filter(under=parent)


@prepared(Message.run, Message.parent)
def _last_message(run: Any, parent: Any) -> QuerySet[Message]:
    return _under(parent).filter(run=run).order_by("-pk")[:1]


@prepared(Message.conversation, Message.parent, Message.run)
def _messages(conversation: Any, parent: Any, run: Any) -> QuerySet[Message, Any]:
    own = _under(parent).filter(conversation=conversation, run__lte=run)
    return own.values_list("pk", "role", "text", "context", "requests", "opaque")


@prepared(Message.conversation)
def _calls(conversation: Any) -> QuerySet[Call, Any]:
    return Call.objects.filter(message__conversation=conversation).values_list(*_Ended._fields)


@prepared(Message.conversation)
def _uploads(conversation: Any) -> QuerySet[Upload]:
    return Upload.objects.filter(message__conversation=conversation)


def _user_message(text: str, context: str, uploads: list[Upload]) -> UserMessage:
    parts, images = [context] if context else [], []
    for upload in uploads:
        if upload.media_type == "text/plain":
            file = {"name": upload.name, "content": bytes(upload.data).decode()}
            parts.append(f"Attached file: {json.dumps(file, ensure_ascii=False)}")
        else:
            images.append(Image(media_type=upload.media_type, data=bytes(upload.data)))
    # The request comes last, where a small model heeds it best.
    return UserMessage(text="\n\n".join([*parts, text]), images=images)
