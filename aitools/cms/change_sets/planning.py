"""Works through a set's waiting items, on the site's runner.

One thread reads the documents and stores the results. The others only wait for the model.
"""

import logging
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from typing import Any

from django.db import InterfaceError, OperationalError, connection, connections
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import translation
from django.utils.translation import gettext as _

from aitools import ToolError, api
from aitools.cms.change_sets import access, progress
from aitools.cms.change_sets.asking import Inquiry, Outcome, Pace, Questions
from aitools.cms.change_sets.item_plan import ItemPlan, left_alone
from aitools.cms.change_sets.models import ChangeItem, ChangeSet, StoredAnswer
from aitools.cms.change_sets.tasks import work_on
from aitools.cms.change_sets.tasks.base import Skip
from aitools.conf import get_settings
from aitools.models import Run, ToolRecord
from aitools.signals import background_work

MAX_OUTAGES_IN_A_ROW = 5
TICK_SECONDS = 0.5
SHARE_OF_RUN_TIMEOUT = 0.5
"""After this much a new run takes over, since a task queue may limit a task to about that time."""

logger = logging.getLogger("aitools")


@receiver(background_work)
def _plan(run: Run, **kwargs: Any) -> None:
    sets = ChangeSet.objects.select_related("asker", "agent")
    if change_set := sets.filter(run=run, state=ChangeSet.State.PLANNING).first():
        with translation.override(change_set.locale):
            Planner(change_set).work()


class Planner:
    def __init__(self, change_set: ChangeSet) -> None:
        self.change_set, self.pace = change_set, Pace()
        self.width = get_settings().CHANGE_SET_REQUESTS
        self.hand_on_at = time.monotonic() + get_settings().RUN_TIMEOUT * SHARE_OF_RUN_TIMEOUT
        self.plans: dict[int, ItemPlan] = {}
        self.requests: dict[Future[Outcome], tuple[ItemPlan, Questions]] = {}
        self.style_guide = cache(api.style_guide)
        self.outages, self.notice = 0, ""

    def work(self) -> None:
        with ThreadPoolExecutor(self.width, "aitools-change-set") as self.pool:
            try:
                self._loop()
            except (OperationalError, InterfaceError):
                raise
            except Exception:
                # Another worker would only fail in the same way.
                logger.exception("Change set %s failed", self.change_set.pk)
                self.notice = _("Something went wrong. The server's log has the cause.")
            finally:
                self.pace.halted.set()
        progress.pause_or_finish(self.change_set, self.notice)

    def _loop(self) -> None:
        has_begun = False
        while True:
            is_winding_down = has_begun and time.monotonic() > self.hand_on_at
            if not self._may_go_on() or (is_winding_down and self.pace.is_held_back):
                self.pace.halted.set()
            took = not (is_winding_down or self.pace.halted.is_set()) and self._take_items()
            has_begun = True
            self._advance()
            if not (self.requests or took):
                return
            # Requests that are under way are paid for, so their answers are kept even after a stop.
            done = wait(self.requests, 0 if took else TICK_SECONDS, FIRST_COMPLETED).done
            for future in done:
                self._receive(future)

    def _may_go_on(self) -> bool:
        tools = ToolRecord.objects.filter(tool_class=progress.START_TOOL, enabled=True)
        off = set(get_settings().DISABLED_TOOLS)
        if progress.START_TOOL in off or not tools.exclude(name__in=off).exists():
            self.notice = _("It is switched off in settings.")
        return not self.notice and self._own().filter(state=ChangeSet.State.PLANNING).exists()

    def _own(self) -> QuerySet[ChangeSet]:
        """Empty once another worker has been given the set."""
        return ChangeSet.objects.filter(pk=self.change_set.pk, run=self.change_set.run_id)

    def _take_items(self) -> bool:
        """A few more than are asked at once, so that no thread waits for this one."""
        if (room := 2 * self.width - len(self.plans)) <= 0:
            return False
        waiting = self.change_set.items.filter(state=ChangeItem.State.WAITING)
        items = list(waiting.exclude(pk__in=list(self.plans))[: min(room, self.width)])
        try:
            context = access.context_for(self.change_set, self.change_set.asker)
        except api.Refused as refusal:
            self.notice = str(refusal)
            return False
        for item in items:
            try:
                self.plans[item.pk] = ItemPlan(work_on(item, context))
            except Skip as reason:
                self._store(item, left_alone(ChangeItem.State.SKIPPED, str(reason)))
            except ToolError as error:
                self._store(item, left_alone(ChangeItem.State.FLAGGED, str(error)))
            except (OperationalError, InterfaceError):
                raise
            except Exception:
                logger.exception("Could not read item %s of a change set", item.pk)
                failure = _("Checking it failed. The server's log has the cause.")
                self._store(item, left_alone(ChangeItem.State.FLAGGED, failure))
        return bool(items)

    def _advance(self) -> None:
        """Finish the items that have all their answers, and ask what nobody is asking yet."""
        busy = [plan for plan, __ in self.requests.values()]
        for plan in [each for each in self.plans.values() if each not in busy]:
            stored = self.change_set.answers.filter(question__in=list(plan.open_questions()))
            for key, answer in stored.values_list("question", "text"):
                plan.offer(key, answer)
            if not (missing := plan.open_questions()):
                guide = self.style_guide(plan.item.language)
                self._store(plan.item, plan.result(guide.broken_terms))
                del self.plans[plan.item.pk]
                continue
            asked = {key for __, questions in self.requests.values() for key in questions}
            own = {key: each for key, each in missing.items() if key not in asked}
            if own and not self.pace.halted.is_set():
                self.requests[self._submit(plan, own)] = plan, own

    def _submit(self, plan: ItemPlan, questions: Questions) -> Future[Outcome]:
        inquiry = Inquiry(
            change_set=self.change_set,
            prompt=plan.prompt,
            language=plan.item.language,
            images=plan.images,
            pace=self.pace,
        )
        if not connection.in_atomic_block:
            return self.pool.submit(self._in_thread, inquiry, questions)
        # No other connection can see a user or a quota that is not committed.
        future: Future[Outcome] = Future()
        future.set_result(inquiry.ask(questions))
        return future

    def _in_thread(self, inquiry: Inquiry, questions: Questions) -> Outcome:
        try:
            with translation.override(self.change_set.locale):
                return inquiry.ask(questions)
        finally:
            connections.close_all()

    def _receive(self, future: Future[Outcome]) -> None:
        plan, __ = self.requests.pop(future)
        outcome = future.result()
        rows = (
            StoredAnswer(change_set=self.change_set, question=key, text=text)
            for key, text in outcome.answers.items()
        )
        StoredAnswer.objects.bulk_create(rows, ignore_conflicts=True)
        plan.answers |= outcome.answers
        plan.problems |= outcome.problems
        self.outages = self.outages + 1 if outcome.outage else 0
        if outcome.refusal or self.outages >= MAX_OUTAGES_IN_A_ROW:
            self.notice = outcome.refusal or outcome.outage

    def _store(self, item: ChangeItem, values: dict[str, Any]) -> None:
        same = {"pk": item.pk, "attempt": item.attempt, "state": ChangeItem.State.WAITING}
        # An answer that comes late must not join a release that was scheduled without it.
        own = self._own().exclude(state=ChangeSet.State.SCHEDULED)
        ChangeItem.objects.filter(**same, change_set__in=own).update(**values)
