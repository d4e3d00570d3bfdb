from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from aitools.doctor import examine


class Command(BaseCommand):
    help = "Checks the settings, the models, the runner, the cache and the tools."
    # It reports the system checks itself, and must run when they fail.
    requires_system_checks: Any = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--offline", action="store_true", help="Send nothing to the models or to a worker."
        )

    def handle(self, *args: Any, offline: bool, **options: Any) -> None:
        styles = {
            "ok": self.style.SUCCESS,
            "warning": self.style.WARNING,
            "error": self.style.ERROR,
        }
        errors = 0
        for topic, findings in examine(round_trip=not offline).items():
            self.stdout.write(topic, self.style.MIGRATE_HEADING)
            for finding in findings:
                self.stdout.write(
                    f"  {styles[finding.level](finding.level.ljust(8))}{finding.text}"
                )
                errors += finding.level == "error"
        if errors:
            raise CommandError(f"Errors found: {errors}.")
