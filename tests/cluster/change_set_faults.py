"""A change set is planned, applied and published while its workers are killed."""

import random
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from celery import Celery

from aitools.testing import ScriptedServer
from tests.cluster.deployment import Deployment, deployed
from tests.cluster.processes import PATIENCE, Process, wait_for
from tests.cluster.servers import Servers
from tests.cms.change_sets.answers import answering

HEARTBEAT_TIMEOUT, AT_ONCE, KILLS = 10, 4, 3
MARK = " (checked)"
PRELUDE = """
from django.contrib.auth.models import User
from django.utils import timezone
from aitools.cms.api import apply_change_set, start_change_set
from tests.cms.site import Builder
user = User.objects.get(username="admin")
"""
START = """
build = Builder(user)
top = build.page("Fault", "<p>Fault 0</p>", template="base.html")
for number in range(1, {pages}):
    build.page(f"Fault {{number}}.", f"<p>Fault {{number}}</p>", template="base.html", parent=top)
start_change_set(user=user, task="rewrite", instruction="Mark them.", parent=top.pk)
"""
APPLY = "apply_change_set(1, user=user, at=timezone.now() + timezone.timedelta(days=1))"
TEXTS = """
    SELECT version.state, body FROM djangocms_text_text
    JOIN cms_cmsplugin plugin ON plugin.id = cmsplugin_ptr_id
    JOIN cms_placeholder slot ON slot.id = placeholder_id
    JOIN djangocms_versioning_version version USING (content_type_id, object_id)
    WHERE starts_with(body, '<p>Fault')
"""
IS_STALE = f"""
    SELECT 1 FROM aitools_run WHERE status IN ('queued', 'running')
    AND heartbeat_at < now() - interval '{HEARTBEAT_TIMEOUT} s'
"""
IS_PUBLISHING = """
    SELECT 1 FROM pg_locks JOIN pg_class ON pg_class.oid = relation
    WHERE relname = 'djangocms_versioning_statetracking' AND mode = 'RowExclusiveLock'
"""


class ChangeSetFaults:
    def __init__(self, site: Deployment, pages: int, seed: int) -> None:
        self.site, self.pages, self.random = site, pages, random.Random(seed)
        self.workers = [site.celery_worker(), site.celery_worker()]
        site.wait_until_ready()
        self.faults: Counter[str] = Counter()
        self.live_counts: set[int] = set()
        """How many of the new texts visitors saw, each time that we looked."""

    def reached(self, state: str, goal: int) -> bool:
        return self.count(state) >= goal

    def plan(self) -> None:
        self.site.python(PRELUDE + START.format(pages=self.pages))
        for goal in self.goals():
            self.recovering_until(partial(self.reached, "ready", goal))
            if self.state() == "planning":
                self.kill("kills while planning", self.workers)
        self.recovering_until(lambda: self.state() != "planning")

    def apply(self) -> None:
        for goal in self.goals():
            reviewer = self.site.script(PRELUDE + APPLY)
            wait_for(partial(self.reached, "applied", goal), "drafts")
            reviewer.stop()
            self.faults["kills while applying"] += self.state() != "scheduled"
        self.site.python(PRELUDE + APPLY)

    def publish(self) -> None:
        self.site.query("UPDATE aitools_cms_changeset SET publish_at = now()")
        with Celery(broker=self.site.servers.redis_url, set_as_current=False) as beat:
            for attempt in range(KILLS + 1):
                for _ in self.workers:
                    beat.send_task("aitools.publish_due")
                wait_for(lambda: self.look() or self.site.query(IS_PUBLISHING), "the release")
                if attempt < KILLS and not self.look():
                    time.sleep(self.random.uniform(0, 0.02 * self.pages))
                    self.kill("kills while publishing", self.workers)
            wait_for(self.look, "the end of the release")

    def goals(self) -> list[int]:
        return sorted(self.random.sample(range(1, self.pages * 3 // 4), KILLS))

    def kill(self, name: str, workers: list[Process]) -> None:
        for step in (Process.stop, Process.start, Process.wait_until_ready):
            for worker in workers:
                step(worker)
        self.faults[name] += 1

    def recovering_until(self, condition: Callable[[], bool]) -> None:
        def is_met() -> bool:
            if self.site.query(IS_STALE):
                self.site.manage("aitools_recover")
            return condition()

        wait_for(is_met, "the items", PATIENCE + self.pages)

    def look(self) -> bool:
        """As a visitor. Returns whether the set is no longer scheduled."""
        is_over = self.state() != "scheduled"
        texts = self.site.query(TEXTS)
        self.live_counts.add(sum(state == "published" and MARK in body for state, body in texts))
        return is_over

    def state(self) -> str:
        return self.site.query("SELECT state FROM aitools_cms_changeset")[0][0]

    def count(self, state: str) -> int:
        return len(self.site.query("SELECT 1 FROM aitools_cms_changeitem WHERE state = %s", state))

    def audit(self) -> dict[str, list[Any]]:
        """By SQL, so that the product does not judge itself."""
        texts = self.site.query(TEXTS)
        live = {body for state, body in texts if state == "published"}
        written = Counter(body.partition(MARK)[0] for _, body in texts if MARK in body)
        succeeded = "SELECT tool_name FROM aitools_call WHERE status = 'succeeded' AND is_write"
        calls = Counter(name for (name,) in self.site.query(succeeded))
        expected = {"apply_change_item": self.pages, "publish_change_set": 1}
        return {
            "items lost": [n for n in range(self.pages) if f"<p>Fault {n}{MARK}</p>" not in live],
            "items written twice": [text for text, count in written.items() if count > 1],
            "half-published sets seen": sorted(self.live_counts - {0, self.pages}),
            "log rows too few or too many": [n for n in expected if calls[n] != expected[n]],
        }


def measure(servers: Servers, pages: int, seed: int) -> tuple[dict[str, int], dict[str, list[Any]]]:
    """What happened, and what broke a promise."""
    with ScriptedServer() as model:
        model.respond_with(answering(lambda text: text + MARK, delay=0.5))
        settings = {
            "PROVIDERS": {"default": model.provider_settings()},
            "RUNNER": "tests.cluster.redelivery.enqueue",
            "HEARTBEAT_TIMEOUT": HEARTBEAT_TIMEOUT,
            "CHANGE_SET_REQUESTS": AT_ONCE,
        }
        with deployed(servers, AITOOLS=settings) as site:
            run = ChangeSetFaults(site, pages, seed)
            run.plan()
            run.apply()
            run.publish()
            happened = {**run.faults, "items published": run.count("published")}
            happened["requests repeated after a kill"] = len(model.requests) - pages
            return happened, run.audit()
