"""A child process with its descendants, and waiting for what it does."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

HOST = "127.0.0.1"
# Long, because it is only reached when something is broken, and a busy machine is not.
PATIENCE = 400

T = TypeVar("T")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition: Callable[[], T | None], what: str, seconds: float = PATIENCE) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.1)
    return result


class Process:
    """Runs inside a `with` block. `ready` is the text in its output that says it is up."""

    def __init__(
        self,
        command: Sequence[Any],
        log: Path,
        ready: str,
        stop_signal: int = signal.SIGKILL,
        **options: Any,
    ) -> None:
        self.command = [str(part) for part in command]
        self.log, self.ready, self.stop_signal, self.options = log, ready, stop_signal, options

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            # A group of its own, so that one signal reaches all of it and nothing else.
            self._child = subprocess.Popen(self.command, process_group=0, **streams, **self.options)

    def stop(self) -> None:
        # Once it has been waited for, its id may be another process's.
        if self._child.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, self.stop_signal)
            self._child.wait()

    def wait_until_ready(self) -> None:
        wait_for(self._is_ready, self.log.stem)

    def output(self) -> str:
        """Since it was last started."""
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def family(self) -> list[psutil.Process]:
        """The process, then its descendants."""
        parent = psutil.Process(self._child.pid)
        return [parent, *parent.children(recursive=True)]

    def _is_ready(self) -> bool:
        if self._child.poll() is not None:
            raise RuntimeError(f"{self.log.stem} ended:\n{self.output()}")
        return self.ready in self.output()
