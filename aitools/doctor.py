"""Finds out whether the assistant can work, for aitools_doctor and the admin's status page."""

import logging
import os
import re
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from django.conf import settings
from django.core import checks
from django.core.cache import caches
from django.core.cache.backends.locmem import LocMemCache
from django.db import connections
from django.utils.translation import gettext as _

from aitools.calls.setup_problems import example_problems, tool_problems
from aitools.conf import get_settings
from aitools.models import Agent, Run, ToolRecord
from aitools.providers import (
    HistoryMessage,
    Provider,
    ProviderError,
    Request,
    ToolDefinition,
    UserMessage,
    get_provider,
)
from aitools.runs.recovery import stale_runs
from aitools.runs.runners import get_runner
from aitools.signals import doctor_asks

Level = Literal["ok", "warning", "error"]
ROUND_TRIP_SECONDS = 120
WORKER_SECONDS = 15

logger = logging.getLogger("aitools")


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str


def examine(*, round_trip: bool) -> dict[str, list[Finding]]:
    """The findings by topic. A round trip asks each model in use to call a tool, and a worker."""
    if not _is_migrated():
        missing = Finding("error", _("The assistant's tables are missing. Run manage.py migrate."))
        return {_("Settings"): [*_guarded(_settings()), missing]}
    topics = {
        _("Settings"): _settings(),
        _("Models"): _models(round_trip),
        _("Runner"): _runner(round_trip),
        _("Cache"): _cache(),
        _("Tools"): _tools(round_trip),
    }
    answers: list[tuple[Any, Any]] = doctor_asks.send(sender=None)
    for __, (topic, found) in answers:
        topics[topic] = (Finding(level, text) for level, text in found)
    # Agents that share a provider share its fault, which is told once.
    return {topic: list(dict.fromkeys(_guarded(found))) for topic, found in topics.items()}


def _is_migrated() -> bool:
    return Run._meta.db_table in connections[Run.objects.db].introspection.table_names()


def _guarded(findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except Exception as error:
        logger.exception("A check of the assistant failed")
        # Only the kind of error: its text could hold an address with a password.
        text = _("It raised %s. The traceback is in the server's log.")
        yield Finding("error", text % type(error).__name__)


def _settings() -> Iterator[Finding]:
    ours = [m for m in checks.run_checks() if (m.id or "").startswith("aitools")]
    messages = [message for message in ours if not message.is_silenced()]
    for message in messages:
        text = f"{message.msg} {message.hint or ''} ({message.id})"
        yield Finding("error" if message.is_serious() else "warning", text)
    if not get_settings().ENABLED:
        yield Finding("warning", _("The master switch is off, so chats have no tools."))
    elif not messages:
        yield Finding("ok", _("The system checks find no problem."))


def _models(round_trip: bool) -> Iterator[Finding]:
    # With each agent's options, since a model may refuse one. The first stands for "no agent".
    agents = [Agent(), *Agent.objects.filter(enabled=True)]
    in_use = ((a.provider or "default", a.model, tuple(a.model_options.items())) for a in agents)
    for alias, model, options in dict.fromkeys(in_use):
        name = alias
        try:
            provider = get_provider(alias)
            if problem := provider.problem(model):
                raise ProviderError(problem)
            name = ", ".join([alias, model or provider.model, *(f"{k} {v}" for k, v in options)])
            if round_trip:
                finding = _round_trip(provider, model, dict(options))
                yield Finding(finding.level, f"{name}: {finding.text}")
            else:
                yield Finding("ok", _("%s: its settings are complete.") % name)
        except ProviderError as error:
            yield Finding("error", f"{name}: {error}")


def _round_trip(provider: Provider, model: str, options: dict[str, Any]) -> Finding:
    """The model can only know the code if the call and its result both got through."""
    code, started = str(100_000 + secrets.randbelow(900_000)), time.monotonic()
    nothing: dict[str, Any] = {"type": "object", "properties": {}}
    tool = ToolDefinition(name="get_code", description="Get today's code.", parameters=nothing)
    messages: list[HistoryMessage] = [UserMessage(text="Call get_code, then tell me the code.")]
    request = Request(
        system="Use your tools.", messages=messages, tools=[tool], model=model, options=options
    )

    def step() -> Any:
        return provider.stream(request, lambda text: None, started + ROUND_TRIP_SECONDS).message

    asked = step()
    if not any(call.name == tool.name for call in asked.calls):
        return Finding("error", _("it answers, but calls no tool. Choose a model that can."))
    for call in asked.calls:
        call.result = code
    messages.append(asked)
    if code not in step().text:
        return Finding("warning", _("it called the tool, but did not use the result."))
    seconds = time.monotonic() - started
    return Finding("ok", _("it called a tool and used the result, in %.1f seconds.") % seconds)


def _runner(round_trip: bool) -> Iterator[Finding]:
    name, runner = get_settings().RUNNER, get_runner()
    if stuck := stale_runs().count():
        text = _("Runs that no worker is attending to: %d. Are the workers up?")
        yield Finding("warning", text % stuck)
    else:
        yield Finding("ok", _("The runner is “%s”, and no run is stuck.") % name)
    if name == "thread":
        yield _recycling()
    database = connections[Run.objects.db]
    mode = database.settings_dict["OPTIONS"].get("transaction_mode") or "DEFERRED"
    if database.vendor == "sqlite" and mode.upper() == "DEFERRED" and name != "inline":
        text = _("Chats at the same time will find SQLite locked. Set its options: see %s.")
        yield Finding("warning", text % "docs/how-to/deployment.md")
    # These two work in the web process, so there is no worker that could be missing.
    if round_trip and name not in ("thread", "inline"):
        yield _call_a_worker(runner)


def _recycling() -> Finding:
    """Only a web process sees its server's arguments, and none sees a configuration file."""
    text = _(
        "Answers are written in the web process. A server that restarts its processes, as gunicorn "
        "does with --max-requests, cuts them off, and the chat's polls count as requests. "
        "Leave that option out, or choose a runner with workers of its own."
    )
    arguments = " ".join([*sys.argv, os.environ.get("GUNICORN_CMD_ARGS", "")])
    return Finding("warning" if re.search(r"--max-requests[ =][1-9]", arguments) else "ok", text)


def _call_a_worker(runner: Callable[[int], object]) -> Finding:
    """With a run of no conversation, which a worker claims and ends at once."""
    run, started = Run.objects.create(uses_model=False), time.monotonic()
    probe = Run.objects.filter(pk=run.pk)
    try:
        runner(run.pk)
        while probe.filter(status__in=Run.WORKING).exists():
            if time.monotonic() - started > WORKER_SECONDS:
                text = _("No worker took up a test job within %d seconds. Is one running and free?")
                return Finding("error", text % WORKER_SECONDS)
            time.sleep(0.1)
    finally:
        probe.delete()
    seconds = time.monotonic() - started
    return Finding("ok", _("A worker took up a test job in %.1f seconds.") % seconds)


def _cache() -> Iterator[Finding]:
    cache, key = caches["default"], f"aitools:doctor:{secrets.token_hex()}"
    cache.set(key, "here", 10)
    if cache.get(key) != "here":
        yield Finding("warning", _("The cache does not keep what is put in it."))
    elif isinstance(cache, LocMemCache) and not settings.DEBUG:
        text = _("Each process has its own cache, so a change clears only one. Use a shared one.")
        yield Finding("warning", text)
    else:
        yield Finding("ok", _("%s keeps what is put in it.") % type(cache).__name__)


def _tools(round_trip: bool) -> Iterator[Finding]:
    records = ToolRecord.objects.filter(enabled=True)
    problems = [tool_problems(record, use_network=round_trip) for record in records]
    counts = {"ready": problems.count([]), "all": len(problems)}
    yield Finding("ok", _("%(ready)d of %(all)d enabled tools are ready.") % counts)
    problems += [list(example_problems(agent)) for agent in Agent.objects.filter(enabled=True)]
    yield from (Finding("warning", text) for texts in problems for text in texts)
