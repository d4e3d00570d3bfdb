"""Has the model read the first agent's instructions, so that the first message need not wait."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib import request as http

from django.contrib.auth.models import User

from aitools.calls.access import usable_agents
from aitools.providers import UserMessage, get_provider
from aitools.providers.backends.chat import ChatBackend
from aitools.runs.prompt import Prompt
from aitools.tools.context import ToolContext, default_site_id
from demo.data import DATA_DIR
from demo.local_model import state

READING_TIMEOUT = 1800


def warm_up(model_file: Path, report: Callable[[float], None]) -> None:
    # What one model has read means nothing to another.
    stat = model_file.stat()
    saved = DATA_DIR / f"prompt-{stat.st_size}-{int(stat.st_mtime)}.cache"
    if saved.exists():
        _move_cache("restore", saved)
    # The server reads only from where the prompt differs from the restored one.
    _read_instructions(report)
    _move_cache("save", saved)


def _read_instructions(report: Callable[[float], None]) -> None:
    editor = User.objects.filter(username="editor").first()
    site_id = default_site_id()
    if not editor or not (agents := usable_agents(editor, site_id)):
        return
    request = Prompt(ToolContext(user=editor, agent=agents[0], site_id=site_id)).request([])
    request = replace(request, messages=[*request.messages, UserMessage(text="Hello")])
    backend = get_provider().get_backend()
    assert isinstance(backend, ChatBackend)
    # Sent from here, because only llama.cpp tells how much of a prompt it has read.
    body = backend.body(request) | {"max_tokens": 1, "return_progress": True}
    with _post("/v1/chat/completions", body) as lines:
        for line in (each for each in lines if b'"prompt_progress"' in each):
            progress = json.loads(line.removeprefix(b"data:"))["prompt_progress"]
            report(progress["processed"] / progress["total"])


def _move_cache(action: str, file: Path) -> None:
    try:
        _post(f"/slots/0?action={action}", {"filename": file.name}).close()
    except OSError:
        # It only saves time, so a file that was cut short must not keep the model from starting.
        logging.exception("Could not %s %s", action, file)


def _post(path: str, body: dict[str, Any]) -> Any:
    request = http.Request(
        f"{state.URL}{path}",
        data=json.dumps(body).encode(),
        headers={"Authorization": f"Bearer {state.KEY}", "Content-Type": "application/json"},
    )
    return http.build_opener(http.ProxyHandler({})).open(request, timeout=READING_TIMEOUT)
