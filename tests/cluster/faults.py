"""Editors approve writes while the site's processes are killed. `measure` audits the result."""

import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import psutil

from aitools.testing import ScriptedServer, calls, say
from aitools.testing.scripted_steps import Step
from tests.cluster.audit import audit
from tests.cluster.deployment import Deployment, deployed
from tests.cluster.editor import EDITORS, Editor, HttpError, Turn
from tests.cluster.processes import Process, wait_for
from tests.cluster.servers import Servers

EDITORS_AT_ONCE = 12
HEARTBEAT_TIMEOUT = 10
RUNS_PER_KILL = 4
TIME_LIMIT = 3600
CARDS = [["add_entry"], ["add_entry"], ["add_entry", "add_entry"], ["send_letter", "add_entry"]]

T = TypeVar("T")


def answer(body: dict[str, Any]) -> Step:
    """The model makes the calls that the message lists, as tool=key, and then says so."""
    last = body["messages"][-1]
    if last["role"] == "tool":
        return say("That is done now.", delay=0.02)
    wanted = re.findall(r"(add_entry|send_letter)=([\w-]+)", last["content"])
    return calls(*[(tool, {"key": key, "seconds": 0.2}) for tool, key in wanted])


def unless_server_error(request: Callable[[], T]) -> T | None:
    try:
        return request()
    except HttpError as error:
        if error.status < 500:
            raise
        return None


class FaultRun:
    def __init__(self, site: Deployment, runs: int, seed: int) -> None:
        self.site, self.runs, self.random = site, runs, random.Random(seed)
        self.ports = [site.gunicorn(), site.gunicorn()]
        self.workers = [site.celery_worker("prefork"), site.celery_worker("prefork")]
        site.wait_until_ready()
        self.editors = [Editor(name, self.ports[0]) for name in EDITORS[:EDITORS_AT_ONCE]]
        self.faults: Counter[str] = Counter()
        self.approved: list[str] = []
        self.finished: list[int] = []
        self.abandoned = threading.Event()

    def run(self) -> None:
        with ThreadPoolExecutor(EDITORS_AT_ONCE) as pool:
            work = [pool.submit(self.work, place) for place in range(EDITORS_AT_ONCE)]
            try:
                self.break_things(work)
            finally:
                self.abandoned.set()
        # For the runs that nobody follows, because the answer to their message was lost.
        time.sleep(HEARTBEAT_TIMEOUT)
        self.site.manage("aitools_recover")
        working = "SELECT 1 FROM aitools_run WHERE status IN ('queued', 'running')"
        with suppress(TimeoutError):
            wait_for(lambda: not self.site.query(working), "the last runs")

    def work(self, place: int) -> None:
        for number in range(place, self.runs, EDITORS_AT_ONCE):
            if not self.abandoned.is_set():
                self.chat(self.editors[place], number)
                self.finished.append(number)

    def chat(self, editor: Editor, number: int) -> None:
        def send() -> tuple[Turn, list[str]]:
            # New keys for each try: a message may be stored although its answer was an error.
            card = {f"{number}-{self.random.getrandbits(48)}": tool for tool in CARDS[number % 4]}
            text = " ".join(f"{tool}={key}" for key, tool in card.items())
            return editor.send(self.ports[number % 2], text), list(card)

        def follow() -> Turn:
            return editor.follow(self.random.choice(self.ports), turn)

        turn, keys = wait_for(partial(unless_server_error, send), "a web server")
        # Two clicks race, one on each web server. One time in seven the second is a no.
        verdicts = ["approve", "approve" if number % 7 else "reject"]
        while wait_for(partial(unless_server_error, follow), "a web server").status == "waiting":
            with ThreadPoolExecutor() as race:
                confirmed = list(race.map(partial(self.click, editor, turn), self.ports, verdicts))
            if any(confirmed) and "reject" not in verdicts:
                self.approved += keys
            if self.abandoned.is_set():
                return

    def click(self, editor: Editor, turn: Turn, port: int, verdict: str) -> bool:
        try:
            editor.decide(port, turn, verdict)
        except HttpError:
            return False
        return True

    def break_things(self, work: list[Future[None]]) -> None:
        servers, deadline = self.site.servers, time.monotonic() + TIME_LIMIT
        crashes = [
            (0.2, "PostgreSQL crashes", servers.postgresql),
            (0.35, "whole workers killed", self.workers[0]),
            (0.5, "Redis crashes, which lose the queue", servers.redis),
            (0.65, "whole workers killed", self.workers[1]),
            (0.8, "PostgreSQL crashes", servers.postgresql),
        ]
        while work:
            done, pending = wait(work, timeout=self.random.uniform(0.5, 2.5))
            for each in done:
                each.result()
            work = list(pending)
            if time.monotonic() > deadline:
                raise TimeoutError(f"Only {len(self.finished)} runs ended in {TIME_LIMIT} s.")
            while crashes and len(self.finished) >= crashes[0][0] * self.runs:
                self.crash(*crashes.pop(0)[1:])
            # By progress, so that a slow machine does not get more faults for each run.
            if self.faults["pool processes killed"] * RUNS_PER_KILL <= len(self.finished):
                self.kill_pool_process()

    def crash(self, name: str, process: Process) -> None:
        process.stop()
        process.start()
        process.wait_until_ready()
        self.faults[name] += 1

    def kill_pool_process(self) -> None:
        with suppress(psutil.NoSuchProcess, IndexError):
            self.random.choice(self.random.choice(self.workers).family()[1:]).kill()
            self.faults["pool processes killed"] += 1


def measure(servers: Servers, runs: int, seed: int) -> tuple[dict[str, int], dict[str, list[Any]]]:
    """What happened, and what broke a promise."""
    with ScriptedServer() as model:
        model.respond_with(answer)
        settings = {
            "PROVIDERS": {"default": model.provider_settings()},
            "RUNNER": "tests.cluster.redelivery.enqueue",
            "HEARTBEAT_TIMEOUT": HEARTBEAT_TIMEOUT,
            "MESSAGES_PER_MINUTE": 1000,
        }
        with deployed(servers, AITOOLS=settings) as site:
            fault_run = FaultRun(site, runs, seed)
            fault_run.run()
            broken = audit(site, fault_run.approved)
            broken["invalid requests"] = [*model.violations]
            return {**fault_run.faults, **outcomes(site)}, broken


def outcomes(site: Deployment) -> dict[str, int]:
    counts = (
        "SELECT concat_ws(' ', 'runs', status, nullif(error, '')), count(*) FROM aitools_run",
        "SELECT 'runs queued again', count(*) FROM aitools_run WHERE recoveries > 0",
        "SELECT concat_ws(' ', tool_name, status), count(*) FROM aitools_call",
    )
    return dict(row for sql in counts for row in site.query(f"{sql} GROUP BY 1 ORDER BY 1"))
