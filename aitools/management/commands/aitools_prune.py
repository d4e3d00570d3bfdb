from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.db.models import QuerySet
from django.utils import timezone

from aitools.conf import get_settings
from aitools.models import Call, Conversation, EventBatch, Handover, Run
from aitools.runs.ending import end_run
from aitools.signals import pruning_log

# Small deletes hold no lock for long, and little memory.
BATCH = 500


class Command(BaseCommand):
    help = "Deletes conversations past KEEP_CONVERSATIONS days, and the log past KEEP_LOG days."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="Only count.")

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        for name, rows in _expired():
            count = rows.count() if dry_run else _delete(rows)
            self.stdout.write(f"{'Would delete' if dry_run else 'Deleted'} {name}: {count}")


def _expired() -> Iterator[tuple[str, QuerySet[Any]]]:
    config = get_settings()
    if (days := config.KEEP_CONVERSATIONS) is not None:
        yield "conversations", Conversation.objects.filter(updated_at__lt=_ago(days), pinned=False)
        closed = Handover.objects.exclude(state=Handover.State.WAITING)
        yield "hand-overs", closed.filter(updated_at__lt=_ago(days))
    if (days := config.KEEP_LOG) is not None:
        others: list[tuple[Any, Any]] = pruning_log.send(sender=None, before=_ago(days))
        yield from (answer for __, answer in others)
        calls = Call.objects.filter(created_at__lt=_ago(days))
        # A kept conversation shows its calls, and the model reads their results.
        yield "calls", calls.filter(run__conversation=None)
        # Quotas count today's runs.
        yield "runs", Run.objects.filter(created_at__lt=_ago(max(days, 1)), conversation=None)
    ended = EventBatch.objects.exclude(run__status__in=Run.OPEN)
    yield "events", ended.filter(run__heartbeat_at__lt=_ago(1))


def _delete(rows: QuerySet[Any]) -> int:
    count = 0
    while ids := list(rows.order_by().values_list("pk", flat=True)[:BATCH]):
        if rows.model is Conversation:
            for run in Run.objects.filter(conversation__in=ids, status__in=Run.OPEN):
                end_run(run, Run.Status.CANCELLED)
        rows.model.objects.filter(pk__in=ids).delete()
        count += len(ids)
    return count


def _ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)
