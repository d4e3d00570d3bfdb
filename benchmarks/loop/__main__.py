"""Run with `make bench`. Contenders take turns in shuffled order, each in a process of its own."""

import argparse
import json
import multiprocessing
import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from os.path import commonprefix
from statistics import median
from typing import Any

from aitools.testing.scripted_server import ScriptedServer
from benchmarks.loop.worker import OURS, serve
from benchmarks.loop.workloads import WORKLOADS, Workload

FRAMEWORKS = ["pydantic_ai", "openai_agents", "langchain"]
CONTENDERS = [OURS, *FRAMEWORKS, "bare_sdk"]


@dataclass
class Sample:
    milliseconds: float
    connections: int
    prefix: float
    """The least share of a prompt that the one before it began with too."""


Samples = dict[tuple[str, Workload], list[Sample]]


@contextmanager
def started(contender: str, url: str) -> Iterator[Any]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=(contender, url, theirs))
    process.start()
    theirs.close()
    try:
        yield ours
    finally:
        if process.is_alive():
            ours.send(None)
        process.join()


def measure(server: ScriptedServer, worker: Any, workload: Workload) -> Sample:
    server.requests.clear()
    server.connections = 0
    server.script(*workload.script())
    worker.send(workload)
    seconds = worker.recv()
    sent = [(len(body["tools"]), len(body["messages"])) for body in server.requests]
    first = 4 * workload.earlier_turns + 2
    assert sent == [(workload.tools, first + 2 * step) for step in range(workload.steps + 1)], sent
    # A chat template puts the tools before the messages.
    prompts = [json.dumps([body["tools"], body["messages"]]) for body in server.requests]
    shares = [len(commonprefix(pair)) / len(pair[1]) for pair in pairwise(prompts)]  # noqa: RUF071
    return Sample(seconds * 1000, server.connections, min(shares, default=1))


def compete(rounds: int) -> Samples:
    samples: Samples = defaultdict(list)
    turns = [(contender, workload) for contender in CONTENDERS for workload in WORKLOADS]
    with ScriptedServer() as server, ExitStack() as stack:
        workers = {name: stack.enter_context(started(name, server.url)) for name in CONTENDERS}
        for number in range(rounds + 1):
            random.Random(number).shuffle(turns)
            for contender, workload in turns:
                sample = measure(server, workers[contender], workload)
                if number:  # The first round warms up.
                    samples[contender, workload].append(sample)
    return samples


def report(samples: Samples) -> None:
    cost = {turn: median(s.milliseconds for s in taken) for turn, taken in samples.items()}
    print("| CPU ms for a turn |", " | ".join(workload.title for workload in WORKLOADS), "|")
    print("|---" * (len(WORKLOADS) + 1) + "|")
    for name in CONTENDERS:
        print(f"| {name} |", " | ".join(f"{cost[name, w]:.0f}" for w in WORKLOADS), "|")
    ratios = [cost[OURS, w] / min(cost[name, w] for name in FRAMEWORKS) for w in WORKLOADS]
    print("| ours / fastest framework |", " | ".join(f"{ratio:.2f}" for ratio in ratios), "|\n")
    for name in CONTENDERS:
        taken = samples[name, WORKLOADS[0]]
        connections, prefix = max(s.connections for s in taken), min(s.prefix for s in taken)
        print(f"{name}: at most {connections} new connections, prefix at least {prefix:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    report(compete(parser.parse_args().rounds))
