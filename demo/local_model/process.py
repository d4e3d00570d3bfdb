"""The model's own process: fetch, serve, warm up, and end when the site does.

launch.py starts it and sends it one line: the path of a GGUF file, or nothing for the default.
"""

import logging
import os
import sys
import threading
from functools import partial
from pathlib import Path

import django

from demo.local_model import state, weights


class Announcer:
    """Tells the widget each step of the start, and the terminal every tenth."""

    def __init__(self) -> None:
        self.published = ""
        self.printed: tuple[str, int] | None = None

    def __call__(self, stage: str, share: float | None = None) -> None:
        percent = int((share or 0) * 100)
        message = f"{state.STARTING}: {stage}" + ("." if share is None else f", {percent}%.")
        if self.published != message:
            self.published = message
            state.publish(message, os.getpid())
        if self.printed != (stage, percent // 10):
            self.printed = (stage, percent // 10)
            print(message, flush=True)


def _exit_with_parent() -> None:
    # The pipe closes however the site ends, even if it is killed.
    sys.stdin.read()
    os._exit(0)


def _start(file: str) -> object:
    django.setup()
    from demo.local_model.server import start_server
    from demo.local_model.warm import warm_up

    announce = Announcer()
    path = Path(file) if file else weights.fetch(announce)
    announce("loading")
    server = start_server(path, own_template=bool(file))
    reading = partial(announce, "reading its instructions")
    reading(0)
    warm_up(path, reading)
    return server


def main() -> None:
    file = sys.stdin.readline().rstrip("\n")
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        _server, problem = _start(file), ""
    except Exception as error:
        logging.exception("The model did not start")
        problem = f"The local model did not start ({type(error).__name__}). See {state.LOG_FILE}"
    state.publish(problem, os.getpid())
    print(problem or "The model is ready.", flush=True)
    # Also after a failure, so that the widget goes on showing the reason.
    threading.Event().wait()


if __name__ == "__main__":
    main()
