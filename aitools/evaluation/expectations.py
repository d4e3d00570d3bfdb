"""Compares a rehearsed run with its test prompt. Calls count only as the log has them."""

import json
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from aitools.diff import readable_text
from aitools.models import Call, Run
from aitools.models.evaluation import PromptTest
from aitools.tools.change import as_text


def find_faults(test: PromptTest, run: Run) -> list[str]:
    """What is not as expected. Ask while the run's writes still wait."""
    if run.status not in (Run.Status.COMPLETED, Run.Status.WAITING):
        return [run.error or _("The run was stopped.")]
    accepted = (Call.Status.SUCCEEDED, Call.Status.WAITING, Call.Status.DELEGATED)
    made = run.calls.filter(status__in=accepted).exclude(source=Call.Source.CONTEXT)
    calls = list(made.order_by("pk"))
    proposals = [call for call in calls if call.is_write]
    return [
        *_missing_call(test.expected_calls, calls),
        *_wrong_outcome(test.expected_outcome, proposals, run),
        *_missing_text(test.expected_text, proposals, run),
    ]


def matches(expected: Any, given: Any) -> bool:
    """An object may have more keys than expected, and letter case and spacing do not count."""
    if isinstance(expected, dict):
        return isinstance(given, dict) and all(
            name in given and matches(value, given[name]) for name, value in expected.items()
        )
    if isinstance(expected, list):
        fits = isinstance(given, list) and len(expected) == len(given)
        return fits and all(map(matches, expected, given))
    if isinstance(expected, str) or isinstance(given, str):
        # As text, because a form cannot tell the title "2024" from the number.
        return given is not None and _folded(as_text(expected)) == _folded(as_text(given))
    return isinstance(expected, bool) == isinstance(given, bool) and expected == given


def describe_call(tool: str, arguments: dict[str, Any]) -> str:
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}" if arguments else tool


def _missing_call(expected: list[dict[str, Any]], calls: list[Call]) -> Iterator[str]:
    # One iterator, so that each is looked for after the one before.
    rest = iter(calls)
    for wanted in expected:
        tool, arguments = wanted["tool"], wanted.get("arguments", {})
        if not any(call.tool_name == tool and matches(arguments, call.arguments) for call in rest):
            yield _("This call is missing or out of order: %s") % describe_call(tool, arguments)
            return


def _wrong_outcome(expected: str, proposals: list[Call], run: Run) -> Iterator[str]:
    if expected == PromptTest.Outcome.CHANGE and not proposals:
        yield _("It proposed no change.")
    elif expected == PromptTest.Outcome.ANSWER and proposals:
        yield _("It proposed a change with %s.") % proposals[0].tool_name
    elif expected == PromptTest.Outcome.ANSWER and (
        run.status == run.Status.WAITING or not run.text
    ):
        yield _("It gave no answer.")


def _missing_text(expected: str, proposals: list[Call], run: Run) -> Iterator[str]:
    wanted = _folded(expected)
    if not proposals and wanted not in _folded(run.text):
        yield _("The answer lacks “%s”.") % expected
    elif proposals and not any(wanted in _folded(_new_text(call)) for call in proposals):
        yield _("The proposed text lacks “%s”.") % expected


def _new_text(call: Call) -> str:
    if not call.preview:
        return as_text(call.arguments)
    return "\n".join(
        readable_text(as_text(change.after)) if change.format == "html" else as_text(change.after)
        for change in call.get_preview()
    )


def _folded(text: str) -> str:
    return " ".join(text.split()).casefold()
