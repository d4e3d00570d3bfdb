"""Has the model read the first agent's instructions, so that the first message need not wait."""

import json
import logging
import time
from dataclasses import replace
from pathlib import Path
from urllib import request as http

from django.contrib.auth.models import User

from aitools.calls.access import usable_agents
from aitools.providers import UserMessage, get_provider
from aitools.runs.prompt import first_request
from aitools.tools.context import ToolContext, default_site_id
from demo.data import DATA_DIR
from demo.local_model import state

READING_TIMEOUT = 1800


def warm_up(model_file: Path) -> None:
    # What one model has read means nothing to another.
    stat = model_file.stat()
    saved = DATA_DIR / f"prompt-{stat.st_size}-{int(stat.st_mtime)}.cache"
    if saved.exists():
        _move_cache("restore", saved)
    # The server reads only from where the prompt differs from the restored one.
    _read_instructions()
    _move_cache("save", saved)


def _read_instructions() -> None:
    editor = User.objects.filter(username="editor").first()
    site_id = default_site_id()
    if not editor or not (agents := usable_agents(editor, site_id)):
        return
    request = first_request(ToolContext(user=editor, agent=agents[0], site_id=site_id))
    request = replace(
        request, messages=[*request.messages, UserMessage(text="Hello")], options={"max_tokens": 1}
    )
    # Without its status, which tells everyone else to wait.
    provider = replace(get_provider(), status="", timeout=READING_TIMEOUT)
    provider.stream(request, lambda text: None, time.monotonic() + READING_TIMEOUT)


def _move_cache(action: str, file: Path) -> None:
    request = http.Request(
        f"{state.URL}/slots/0?action={action}",
        data=json.dumps({"filename": file.name}).encode(),
        headers={"Authorization": f"Bearer {state.KEY}", "Content-Type": "application/json"},
    )
    try:
        http.build_opener(http.ProxyHandler({})).open(request, timeout=120).close()
    except OSError:
        # It only saves time, so a file that was cut short must not keep the model from starting.
        logging.exception("Could not %s %s", action, file)
