"""Reads a conversation from its rows into the form that providers take."""

import json
from collections import defaultdict
from typing import Any

from aitools.models import Call, Message, Run, Upload
from aitools.providers import AssistantMessage, HistoryMessage, Image, ToolCall, UserMessage

NOT_RUN = json.dumps({"error": "This was not run."})
_CALL_COLUMNS = ("message", "position", "status", "result_json", "corrected", "unticked")


def load_history(run: Run, parent: Call | None) -> list[HistoryMessage]:
    """The conversation up to this run, or the side conversation of the sub-agent at `parent`."""
    own = Message.objects.filter(conversation=run.conversation_id, parent=parent, run__lte=run.pk)
    rows = list(own.values_list("pk", "role", "text", "context", "requests", "opaque"))
    results = _results(own) if any(row[4] for row in rows) else {}
    uploads = defaultdict(list)
    for upload in Upload.objects.filter(message__conversation=run.conversation_id):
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


def result_for_model(call: Any) -> str:
    """A call's result, and what the user changed about the call. It takes a Call or its row."""
    if call.status in Call.OPEN:
        return NOT_RUN
    if call.corrected:
        note = "The user corrected the arguments first."
    elif call.unticked:
        note = f"The user left out {len(call.unticked)} of the changes, on purpose."
    else:
        return call.result_json
    return f'{{"note": "{note}", "result": {call.result_json}}}'


def _results(messages: Any) -> dict[tuple[int, int], str]:
    rows = Call.objects.filter(message__in=messages).values_list(*_CALL_COLUMNS, named=True)
    return {(row.message, row.position): result_for_model(row) for row in rows}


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
