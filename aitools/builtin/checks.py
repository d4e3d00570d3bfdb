"""System checks of the settings that bound the built-in tools."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from django.core import checks

from aitools.builtin.admin_model.pickable import admins_of
from aitools.builtin.files.roots import root_problem
from aitools.builtin.mcp.connection import settings_mistakes
from aitools.builtin.similarity.sources import ModelSource, get_sources, settings_problem
from aitools.conf import get_settings


def _warning(number: int, setting: str, problem: str, hint: str) -> checks.Warning:
    return checks.Warning(f'AITOOLS["{setting}"]: {problem}', hint=hint, id=f"aitools.W0{number}")


@checks.register()
def check_builtin_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    """
    aitools.W030: `EMBEDDINGS` is wrong.
    aitools.W031: An entry of `MCP_SERVERS` is wrong.
    aitools.W032: MCP is set up, but its SDK is not installed.
    aitools.W033: An entry of `FILE_ROOTS` is wrong.
    aitools.W034: An entry of `SECRETS` is wrong.
    aitools.W035: An entry of `PRIVATE_HOSTS` is not a host.
    """
    config = get_settings()
    mappings = (config.EMBEDDINGS, config.MCP_SERVERS, config.FILE_ROOTS, config.SECRETS)
    if not all(isinstance(each, dict) for each in mappings):
        return []  # aitools.E003 names it.
    return [*_embeddings(), *_mcp(), *_file_roots(), *_secrets(), *_private_hosts()]


def _embeddings() -> Iterator[checks.Warning]:
    if not get_settings().EMBEDDINGS:
        return
    if problem := settings_problem():
        hint = "Similarity search is off until it is corrected. See docs/how-to/similarity.md."
        yield _warning(30, "EMBEDDINGS", problem, hint)
        return
    for source in get_sources().values():
        if isinstance(source, ModelSource) and not admins_of(source.model):
            problem = f"{source.name} has no ModelAdmin, so nobody may find its rows."
            yield _warning(30, "EMBEDDINGS", problem, "See docs/how-to/similarity.md.")


def _mcp() -> Iterator[checks.Warning]:
    for mistake in settings_mistakes():
        yield _warning(31, "MCP_SERVERS", mistake, "See docs/how-to/mcp.md.")
    for setting in ("MCP_SERVERS", "SERVE_MCP"):
        if getattr(get_settings(), setting) and not find_spec("mcp"):
            yield _warning(32, setting, "the MCP SDK is missing.", "Install django-aitools[mcp].")


def _file_roots() -> Iterator[checks.Warning]:
    for name, root in get_settings().FILE_ROOTS.items():
        if problem := root_problem(root):
            yield _warning(33, "FILE_ROOTS", f"“{name}”: {problem}", "See docs/how-to/files.md.")


def _secrets() -> Iterator[checks.Warning]:
    for name, secret in get_settings().SECRETS.items():
        if not (
            isinstance(secret, dict)
            and isinstance(secret.get("VALUE"), str)
            and isinstance(secret.get("HOSTS"), list | tuple)
        ):
            problem = f"“{name}” needs a VALUE as text, and a list of HOSTS."
            yield _warning(34, "SECRETS", problem, "See docs/how-to/web.md.")


def _private_hosts() -> Iterator[checks.Warning]:
    hosts = get_settings().PRIVATE_HOSTS
    for host in hosts if isinstance(hosts, list | tuple | set) else ():
        if not isinstance(host, str) or {"/", "*"} & set(host):
            problem = f"“{host}” is not a host. Leave out https://, paths, ranges and wildcards."
            yield _warning(35, "PRIVATE_HOSTS", problem, "See docs/how-to/web.md.")
