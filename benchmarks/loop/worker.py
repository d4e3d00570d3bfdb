"""The process of one contender, which takes a turn whenever it is asked to."""

import gc
import os
import time
from contextlib import nullcontext
from importlib import import_module
from multiprocessing.connection import Connection

from benchmarks.environment import django_site
from benchmarks.loop.workloads import WORD, looked_up

OURS = "aitools"


def serve(contender: str, url: str, driver: Connection) -> None:
    """Answer each workload with the CPU seconds of its turn, in all threads. None ends it."""
    os.environ.update(LANGSMITH_TRACING="false", PYDANTIC_AI_NO_BANNER="1")
    with django_site() if contender == OURS else nullcontext():
        prepare = import_module(f"benchmarks.loop.contenders.{contender}").prepare
        while workload := driver.recv():
            turn = prepare(url, workload)
            looked_up.clear()
            gc.collect()
            started = time.process_time()
            answer = turn()
            seconds = time.process_time() - started
            assert answer == WORD * workload.chunks, f"{contender} answered {answer[:80]!r}"
            assert looked_up == list(range(workload.steps)), f"{contender} ran {looked_up}"
            driver.send(seconds)
