"""System checks of the settings that bound the built-in tools."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from django.core import checks

from aitools.builtin.files.roots import root_problem
from aitools.builtin.mcp.connection import settings_mistakes
from aitools.builtin.similarity.sources import settings_problem
from aitools.conf import get_settings


def _warning(number: int, setting: str, problem: str, hint: str) -> checks.Warning:
    return checks.Warning(f'AITOOLS["{setting}"]: {problem}', hint=hint, id=f"aitools.W0{number}")


@checks.register()
def check_builtin_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    return [*_embeddings(), *_mcp(), *_file_roots(), *_secrets()]


def _embeddings() -> Iterator[checks.Warning]:
    if get_settings().EMBEDDINGS and (problem := settings_problem()):
        hint = "Similarity search is off until it is corrected. See docs/similarity.md."
        yield _warning(30, "EMBEDDINGS", problem, hint)


def _mcp() -> Iterator[checks.Warning]:
    for mistake in settings_mistakes():
        yield _warning(31, "MCP_SERVERS", mistake, "See docs/mcp.md.")
    for setting in ("MCP_SERVERS", "SERVE_MCP"):
        if getattr(get_settings(), setting) and not find_spec("mcp"):
            yield _warning(32, setting, "the MCP SDK is missing.", "Install django-aitools[mcp].")


def _file_roots() -> Iterator[checks.Warning]:
    for name, root in get_settings().FILE_ROOTS.items():
        if problem := root_problem(root):
            yield _warning(33, "FILE_ROOTS", f"“{name}”: {problem}", "See docs/files.md.")


def _secrets() -> Iterator[checks.Warning]:
    for name, secret in get_settings().SECRETS.items():
        if not (
            isinstance(secret, dict)
            and isinstance(secret.get("VALUE"), str)
            and isinstance(secret.get("HOSTS"), list | tuple)
        ):
            problem = f"“{name}” needs a VALUE as text, and a list of HOSTS."
            yield _warning(34, "SECRETS", problem, "See docs/web.md.")
