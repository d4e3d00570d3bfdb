from typing import Any

from django.core.management import BaseCommand

from aitools.runs.recovery import recover_all
from aitools.runs.runners import threads


class Command(BaseCommand):
    help = "Carries on or ends the runs and calls whose worker has died. Run it each minute."

    def handle(self, *args: Any, **options: Any) -> None:
        if count := recover_all():
            self.stdout.write(f"Runs and calls recovered: {count}")
            threads.wait_until_idle()
