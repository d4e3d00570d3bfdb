"""A throwaway PostgreSQL and Redis, from the programs on PATH."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psycopg

from tests.cluster.processes import HOST, Process, free_port

PROGRAMS = ("initdb", "postgres", "redis-server")


def missing_programs() -> str:
    """What to do to get the servers; empty if they are there."""
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        return f"Install PostgreSQL and Redis, and put {', '.join(missing)} on PATH."
    return ""


@dataclass(frozen=True, kw_only=True)
class Servers:
    folder: Path
    postgresql: Process
    postgresql_port: int
    redis: Process
    redis_url: str

    def database_url(self, name: str) -> str:
        return f"postgres://postgres@{HOST}:{self.postgresql_port}/{name}"

    def query(self, database: str, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.database_url(database), autocommit=True) as connection:
            cursor = connection.execute(sql, values or None)
            return cursor.fetchall() if cursor.description else []


@contextmanager
def running_servers() -> Iterator[Servers]:
    if advice := missing_programs():
        raise SystemExit(advice)
    with TemporaryDirectory(prefix="aitools-cluster-") as name:
        folder, postgresql_port, redis_port = Path(name), free_port(), free_port()
        with (
            _postgresql(folder, postgresql_port) as postgresql,
            _redis(folder, redis_port) as redis,
        ):
            postgresql.wait_until_ready()
            redis.wait_until_ready()
            yield Servers(
                folder=folder,
                postgresql=postgresql,
                postgresql_port=postgresql_port,
                redis=redis,
                redis_url=f"redis://{HOST}:{redis_port}/0",
            )


def _postgresql(folder: Path, port: int) -> Process:
    data = folder / "postgresql"
    data.mkdir()
    options: dict[str, Any] = {"cwd": data, "env": {**os.environ, "LC_ALL": "C"}}
    # PostgreSQL refuses to run as root.
    if os.geteuid() == 0:
        options["user"] = "nobody"
        folder.chmod(0o711)
        shutil.chown(data, "nobody")
    initdb = ["initdb", "-D", ".", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
    subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
    # Without fsync (-F), which matters when a machine crashes and not when a process does.
    command = ["postgres", "-D", ".", "-h", HOST, "-p", port, "-k", "", "-N", 300, "-F"]
    # SIGQUIT ends it as a crash would: the next start has to replay the write-ahead log.
    ready = "ready to accept connections"
    return Process(command, folder / "postgresql.log", ready, signal.SIGQUIT, **options)


def _redis(folder: Path, port: int) -> Process:
    command = ["redis-server", "--bind", HOST, "--port", port, "--save", ""]
    return Process(command, folder / "redis.log", "Ready to accept connections", cwd=folder)
