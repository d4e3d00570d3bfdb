from typing import Any

from django.core.management import BaseCommand

from aitools.cms.change_sets.schedule import publish_due


class Command(BaseCommand):
    help = "Publishes the change sets whose time has come. Run it each minute."

    def handle(self, *args: Any, **options: Any) -> None:
        for change_set in publish_due():
            self.stdout.write(f"{change_set}: {change_set.notice or 'published'}")
