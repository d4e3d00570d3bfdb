"""Starts the site's processes on a database of their own."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from redis import Redis

from tests.cluster.processes import HOST, Process, free_port
from tests.cluster.servers import Servers, running_servers

CHECKOUT = Path(__file__).resolve().parents[2]
TEMPLATE = "loaded"
NOT_INHERITED = ("AITOOLS_", "CELERY_", "OPENAI_")


@contextmanager
def loaded_servers() -> Iterator[Servers]:
    """Servers with the example site loaded once, for any number of deployments to copy."""
    with running_servers() as servers:
        servers.query("postgres", f"CREATE DATABASE {TEMPLATE}")
        loader = Deployment(servers, TEMPLATE, servers.folder, {})
        loader.python("from tests.cluster.content import load; load()")
        yield servers


@contextmanager
def deployed(servers: Servers, **settings: Any) -> Iterator["Deployment"]:
    """A fresh copy of the site. Its processes are killed at the end."""
    folder = Path(mkdtemp(prefix="site_", dir=servers.folder))
    servers.query("postgres", f"CREATE DATABASE {folder.name} TEMPLATE {TEMPLATE}")
    with Redis.from_url(servers.redis_url) as redis:
        redis.flushall()
    with Deployment(servers, folder.name, folder, settings) as deployment:
        yield deployment


class Deployment(ExitStack):
    """The methods that start a process return at once; `wait_until_ready` waits for them all."""

    def __init__(
        self, servers: Servers, database: str, folder: Path, settings: dict[str, Any]
    ) -> None:
        super().__init__()
        self.servers, self.database, self.folder = servers, database, folder
        self.settings = settings
        self.processes: list[Process] = []

    def gunicorn(self, *options: Any, **settings: Any) -> int:
        """Returns the port."""
        port = free_port()
        application = "tests.cluster.applications:wsgi"
        command = ["gunicorn", application, "--preload", "--threads", 8, "--bind", f"{HOST}:{port}"]
        self._start([*command, "--no-control-socket", *options], "Booting worker", settings)
        return port

    def uvicorn(self) -> int:
        """Returns the port."""
        port = free_port()
        command = ["uvicorn", "tests.cluster.applications:asgi", "--host", HOST]
        self._start([*command, "--port", port], "Uvicorn running", {})
        return port

    def celery_worker(self, pool: str = "threads", concurrency: int = 4) -> Process:
        command = ["celery", "-A", "demo.celery", "worker", "-n", f"worker{len(self.processes)}"]
        options = ["-P", pool, "-c", concurrency, "-l", "INFO", "--without-mingle"]
        # A child that replaces a killed one then has the model's client already.
        return self._start([*command, *options, "--include", "openai"], " ready.", {})

    def tasks_worker(self) -> Process:
        return self._start(["django", "db_worker", "--no-reload"], "Starting worker", {})

    def script(self, code: str) -> Process:
        return self._start(["django", "shell", "--no-imports", "--command", code], "", {})

    def wait_until_ready(self) -> None:
        for process in self.processes:
            process.wait_until_ready()

    def manage(self, *arguments: str) -> str:
        command = [sys.executable, "-m", "django", *arguments]
        return subprocess.check_output(command, text=True, **self._options({}))

    def python(self, code: str) -> str:
        return self.manage("shell", "--no-imports", "--command", code)

    def query(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        return self.servers.query(self.database, sql, *values)

    def entries(self) -> list[str]:
        """What add_entry has written."""
        return [key for (key,) in self.query("SELECT key FROM cluster_entry")]

    def letters(self) -> list[str]:
        """What send_letter has written."""
        file = self.folder / "letters"
        return file.read_text().split() if file.exists() else []

    def _start(self, command: list[Any], ready: str, settings: dict[str, Any]) -> Process:
        log = self.folder / f"{command[0]}-{len(self.processes)}.log"
        process = Process([sys.executable, "-m", *command], log, ready, **self._options(settings))
        self.processes.append(self.enter_context(process))
        return process

    def _options(self, settings: dict[str, Any]) -> dict[str, Any]:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(NOT_INHERITED)}
        environment = {
            "DJANGO_SETTINGS_MODULE": "tests.cluster.settings",
            "CLUSTER_SETTINGS": json.dumps({**self.settings, **settings}),
            "DATABASE_URL": self.servers.database_url(self.database),
            "REDIS_URL": self.servers.redis_url,
            "DEMO_DATA_DIR": str(self.folder),
            "PYTHONUNBUFFERED": "1",
        }
        return {"cwd": CHECKOUT, "env": {**inherited, **environment}}
