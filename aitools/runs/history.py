"""Reads a conversation from its rows into the form that providers take."""

import json
from collections import defaultdict
from itertools import zip_longest
from typing import Any, NamedTuple

from aitools.models import Call, Message, Run
from aitools.models.conversations import distinct_sources
from aitools.providers import AssistantMessage, HistoryMessage, ToolCall, UserMessage
from aitools.runs.files import as_json, files_by_message, files_message, files_of

NOT_RUN = json.dumps({"error": "This was not run."})
_NAMES_TOLD = 20
_UNFINISHED: dict[str, str] = {
    Run.Status.CANCELLED: "[The user stopped this request. Go on with it only if asked to.]",
    Run.Status.FAILED: "[This request failed unfinished. Go on with it only if asked to.]",
}


class _Said(NamedTuple):
    pk: int
    role: str
    text: str
    context: str
    requests: list[dict[str, str]]
    sources: list[dict[str, str]]
    opaque: dict[str, Any]
    run: int
    run__status: str
    run__uses_model: bool


class _Ended(NamedTuple):
    message: int
    position: int
    status: str
    result_json: str
    arguments: dict[str, Any]
    corrected: bool
    unticked: list[str]


def last_message(run: Run, parent: Call | None) -> Message | None:
    return run.messages.filter(parent=parent).last()


def load_history(run: Run, parent: Call | None, context_tokens: int) -> list[HistoryMessage]:
    """The conversation up to this run, or the side conversation of the sub-agent at `parent`."""
    messages = Message.objects.filter(conversation=run.conversation, parent=parent, run__lte=run.pk)
    rows = list(map(_Said._make, messages.values_list(*_Said._fields)))
    made = Call.objects.filter(message__conversation=run.conversation)
    ended = list(map(_Ended._make, made.values_list(*_Ended._fields)))
    results = {(call.message, call.position): result_for_model(call) for call in ended}
    rejected = {call.message for call in ended if call.status == Call.Status.REJECTED}
    uploads = files_by_message(run, parent)
    files = {pk: files_message(each, context_tokens) for pk, each in uploads.items()}
    history: list[HistoryMessage] = []
    sources: dict[int, list[list[dict[str, str]]]] = defaultdict(list)
    for row, following in zip_longest(rows, rows[1:]):
        sources[row.run].append(row.sources)
        if row.role == Message.Role.USER:
            history.append(_user_message(row, files.get(row.pk)))
        elif not _is_replaced(row, following, run):
            calls = [
                ToolCall(**request, result=results.get((row.pk, position), NOT_RUN))
                for position, request in enumerate(row.requests)
            ]
            text = row.text if row.requests else _with_sources(row.text, sources[row.run])
            step = AssistantMessage(text=text, calls=calls, opaque=row.opaque)
            step.pictures = files.get(row.pk)
            history.append(step)
        # Whoever writes on below a card has rejected it, and is usually saying what to do instead.
        if following and _begins_a_turn(following) and row.pk not in rejected:
            _tell_if_unfinished(row, history)
    return history


def _with_sources(text: str, by_step: list[list[dict[str, str]]]) -> str:
    """Citations go back only to the model that made them. Any other needs the addresses too."""
    pages = distinct_sources(by_step)
    return f"{text}\n\nSources: {as_json(pages)}".lstrip() if pages else text


def result_for_model(call: Call | _Ended) -> str:
    """A call's result, and what the user changed about the call."""
    if call.status in Call.OPEN:
        return NOT_RUN
    notes = []
    if call.corrected:
        arguments = json.dumps(call.arguments, ensure_ascii=False, sort_keys=True)
        notes.append(f"The user corrected the arguments first. Report these: {arguments}")
    if call.unticked:
        notes.append(f"The user left out {len(call.unticked)} of the changes, on purpose.")
    if not notes:
        return call.result_json
    note = json.dumps(" ".join(notes), ensure_ascii=False)
    return f'{{"note": {note}, "result": {call.result_json}}}'


def gap_note(run: Run, kept: list[HistoryMessage]) -> str:
    """For a history whose first turns were dropped, so that the model does not guess at them."""
    text = "".join(message.text for message in kept if isinstance(message, UserMessage))
    names = files_of(run).filter(is_attachment=True).values_list("name", flat=True)
    lost = [name for name in map(as_json, names) if name not in text][-_NAMES_TOLD:]
    files = f", and with them the attached files {', '.join(lost)}" if lost else ""
    return (
        f"[The earlier messages of this conversation were left out to save space{files}. "
        "If you need them, say so and ask the user to send them again.]"
    )


def _is_replaced(row: _Said, following: _Said | None, run: Run) -> bool:
    """Whether it is an answer that the user has asked for again. The panel still shows it."""
    if row.requests:
        return False
    return row.run != run.pk if following is None else not _begins_a_turn(following)


def _begins_a_turn(row: _Said) -> bool:
    return row.role == Message.Role.USER or not row.run__uses_model


def _tell_if_unfinished(row: _Said, history: list[HistoryMessage]) -> None:
    """Or the model would take the old request for part of the next."""
    if not (note := row.run__uses_model and _UNFINISHED.get(row.run__status)):
        return
    if isinstance(last := history[-1], AssistantMessage) and not last.calls:
        history[-1] = AssistantMessage(text=f"{last.text}\n\n{note}".strip())
    else:
        history.append(AssistantMessage(text=note))


def _user_message(row: _Said, files: UserMessage | None) -> UserMessage:
    files = files or UserMessage(text="")
    # The request comes last, where a small model heeds it best.
    parts = [*filter(None, [row.context, files.text]), row.text]
    return UserMessage(text="\n\n".join(parts), images=files.images)
