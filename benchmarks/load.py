"""The admin's latency while 100 editors chat, and a worker's memory over 1,000 runs.

It needs the programs of PostgreSQL and Redis on PATH, and starts its own on loopback. The model
and the editors share the machine with the site, so nothing else should.
"""

import argparse
import multiprocessing
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from aitools.testing import ScriptedServer, calls, say
from aitools.testing.scripted_steps import Step
from tests.cluster.deployment import Deployment, deployed, loaded_servers
from tests.cluster.editor import ADMIN, EDITORS, Editor, Turn
from tests.cluster.processes import Process
from tests.cluster.servers import Servers

TOKENS_A_SECOND = 30
LONG_ANSWER = " ".join(f"w{number}" for number in range(450))
SHORT_ANSWER = "It is about the workshop."
RAMP_SECONDS = 15
NICENESS = 10
ADMIN_PAGES = [ADMIN, f"{ADMIN}djangocms_alias/alias/"]


def answer(body: dict[str, Any]) -> Step:
    """The model reads a page, then answers at length, or at once if it is told to be brief."""
    messages = body["messages"]
    if messages[-1]["role"] != "tool":
        return calls(("get_resource_detail", {"resources": ["About us"]}))
    if "Be brief" in messages[-3]["content"]:
        return say(SHORT_ANSWER)
    return say(LONG_ANSWER, delay=1 / TOKENS_A_SECOND)


def serve_model(pipe: Any) -> None:
    with ScriptedServer() as model:
        model.respond_with(answer)
        pipe.send(model.provider_settings())
        pipe.recv()


@contextmanager
def site_with_model(servers: Servers, runner: str) -> Iterator[Deployment]:
    """The model has a process of its own, so that its threads do not delay the stopwatch."""
    ours, theirs = multiprocessing.Pipe()
    model = multiprocessing.Process(target=serve_model, args=(theirs,), daemon=True)
    model.start()
    settings = {
        "PROVIDERS": {"default": ours.recv()},
        "RUNNER": runner,
        "MAX_RUNS_PER_PROCESS": len(EDITORS),
        "MESSAGES_PER_MINUTE": 1000,
    }
    database = {"OPTIONS": {"pool": {"min_size": 2, "max_size": 60}}}
    try:
        with deployed(servers, AITOOLS=settings, DATABASE=database) as site:
            yield site
    finally:
        model.kill()


@dataclass
class Chats:
    """Editors who each send their next message as soon as the last is answered."""

    port: int
    editors: list[Editor]
    turns: list[Turn] = field(default_factory=list)

    def brief(self, runs: int) -> None:
        def chat(number: int) -> None:
            editor = self.editors[number % len(self.editors)]
            turn = editor.follow(self.port, editor.send(self.port, "Be brief about us."))
            if SHORT_ANSWER not in turn.text:
                raise SystemExit(f"A run failed: {turn.text}")

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(chat, range(runs)))

    def at_length(self, place: int, until: float) -> None:
        time.sleep(RAMP_SECONDS * place / len(self.editors))
        editor, conversation = self.editors[place], ""
        while time.monotonic() < until:
            turn = editor.send(self.port, "Tell me about us.", conversation)
            self.turns.append(editor.follow(self.port, turn))
            conversation = turn.conversation


def admin_latencies(port: int, seconds: float) -> list[tuple[str, float]]:
    """Each page and its milliseconds, for somebody who opens five admin pages a second."""
    visitor, deadline = Editor(EDITORS[-1], port), time.monotonic() + seconds
    latencies: list[tuple[str, float]] = []
    while (start := time.monotonic()) < deadline:
        visitor.request(port, page := ADMIN_PAGES[len(latencies) % len(ADMIN_PAGES)])
        latencies.append((page, (time.monotonic() - start) * 1000))
        time.sleep(0.2)
    return latencies


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def report_latencies(idle: list[tuple[str, float]], busy: list[tuple[str, float]]) -> None:
    """Page by page: the median of a quick page and a slow one together would be either's."""
    for page in ADMIN_PAGES:
        before, during = ([ms for each, ms in taken if each == page] for taken in (idle, busy))
        for name, figure in (("median", statistics.median), ("p95", p95)):
            low, high = figure(before), figure(during)
            print(f"{page} {name}: {low:.0f} ms idle, {high:.0f} ms busy, {high / low:.1f} times")
        print(f"{page} was opened {len(before)} times idle and {len(during)} times busy")


def runs_that_lost_events(site: Deployment, turns: list[Turn]) -> int:
    """The stored events must spell the answer, and each drawing must be a start of it."""
    stored: dict[int, str] = defaultdict(str)
    for run, events in site.query("SELECT run_id, events FROM aitools_eventbatch ORDER BY number"):
        stored[run] += "".join(event.get("text", "") for event in events)
    return sum(
        stored[turn.id] != LONG_ANSWER
        or LONG_ANSWER not in turn.text
        or not turn.live_texts
        or not all(LONG_ANSWER.startswith(text) for text in turn.live_texts)
        for turn in turns
    )


def cpu_seconds(process: Process) -> float:
    return sum(sum(member.cpu_times()[:4]) for member in process.family())


def measure_latency(site: Deployment, runner: str, editors: int, seconds: int) -> bool:
    port = site.gunicorn("--workers", 4)
    for _ in range(2 if runner == "celery" else 0):
        # As the deployment page advises. Its threads start later, and inherit it.
        site.celery_worker("threads", concurrency=len(EDITORS) // 2 + 5).family()[0].nice(NICENESS)
    site.wait_until_ready()
    chats = Chats(port, [Editor(name, port) for name in EDITORS[:editors]])
    chats.brief(30)
    admin_latencies(port, 5)
    idle = admin_latencies(port, seconds / 4)
    watched = [*site.processes, site.servers.postgresql]
    with ThreadPoolExecutor(editors) as pool:
        until = time.monotonic() + RAMP_SECONDS + seconds
        chatting = [pool.submit(chats.at_length, place, until) for place in range(editors)]
        time.sleep(RAMP_SECONDS)
        cpu_before = [cpu_seconds(process) for process in watched]
        busy = admin_latencies(port, seconds)
        cpu = [cpu_seconds(each) - then for each, then in zip(watched, cpu_before, strict=True)]
    for each in chatting:
        each.result()
    idle += admin_latencies(port, seconds / 4)

    failed = sum(turn.status != "completed" for turn in chats.turns)
    lost = runs_that_lost_events(site, chats.turns)
    drawings = statistics.mean(len(turn.live_texts) for turn in chats.turns)
    durations = "SELECT avg(duration_ms) / 1000 FROM aitools_run WHERE id = ANY(%s)"
    [(duration,)] = site.query(durations, [turn.id for turn in chats.turns])
    print(f"{editors} editors, {len(chats.turns)} runs: {failed} failed, {lost} lost events.")
    print(f"A run took {duration:.1f} s, and its answer was drawn {drawings:.0f} times.")
    report_latencies(idle, busy)
    for process, used in zip(watched, cpu, strict=True):
        print(f"Cores used by {process.log.stem}: {used / seconds:.2f}")
    return not (failed or lost)


def measure_memory(site: Deployment, runner: str, runs: int) -> None:
    port = site.gunicorn()
    if runner == "celery":
        site.celery_worker("threads", concurrency=8)
    site.wait_until_ready()
    worker = site.processes[-1].family()[-1]
    chats = Chats(port, [Editor(name, port) for name in EDITORS[:50]])
    for fifth in range(1, 6):
        chats.brief(runs // 5)
        print(f"Worker after {runs // 5 * fifth} runs: {worker.memory_info().rss / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runner", choices=["celery", "thread"], default="celery")
    parser.add_argument("--editors", type=int, choices=range(1, 101), default=100, metavar="N")
    parser.add_argument("--seconds", type=int, default=60, help="how long the admin is timed")
    parser.add_argument("--runs", type=int, default=1000, help="for the memory; 0 leaves it out")
    options = parser.parse_args()
    with loaded_servers() as servers:
        with site_with_model(servers, options.runner) as site:
            sound = measure_latency(site, options.runner, options.editors, options.seconds)
        if options.runs:
            with site_with_model(servers, options.runner) as site:
                measure_memory(site, options.runner, options.runs)
    raise SystemExit(not sound)


if __name__ == "__main__":
    main()
