from typing import Any

from django.core.management import BaseCommand

from aitools.builtin.mcp.catalogue import wait_for_servers
from aitools.calls.sync import sync_records
from aitools.conf import get_settings
from aitools.models import ToolRecord


class Command(BaseCommand):
    help = "Gives each newly registered tool class its record. It changes no choice of staff."

    def handle(self, *args: Any, **options: Any) -> None:
        wait_for_servers(get_settings().MCP_SERVERS)
        created = sync_records()
        for record in created:
            self.stdout.write(f"Created {record} ({'enabled' if record.enabled else 'disabled'}).")
        for record in ToolRecord.objects.all():
            if record.get_class() is None:
                self.stderr.write(f"The class of {record} is not registered. The record is kept.")
        if not created:
            self.stdout.write("There are no new tools.")
