"""The export of the log. It is made piece by piece, so its size does not weigh on memory."""

from array import array
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from import_export.fields import Field
from import_export.resources import Resource

from aitools.admin.import_export.cells import Mark
from aitools.admin.import_export.formats import FileError, Format
from aitools.admin.import_export.log_writers import WRITERS
from aitools.calls.visibility import Viewer
from aitools.models import Call

MAX_EXPORTED_CALLS = 100_000
CALLS_A_QUERY = 200
# A viewer remembers each target that it was asked about.
CALLS_A_VIEWER = 25 * CALLS_A_QUERY
SHOWN_OF_A_CHANGE = ("label", "target", "before", "after")


class LogResource(Resource):
    id = Field("pk")
    time = Field("created_at")
    user = Field("user_name")
    agent = Field("agent_name")
    tool = Field("tool_name")
    source = Field("source")
    decision = Field("decision")
    outcome = Field("status")
    duration_ms = Field("duration_ms")
    undone_by = Field("undone_by_id")
    arguments = Field("arguments")
    result = Field("result")
    changes = Field("changes")

    def __init__(self, *, user: Any, **kwargs: Any) -> None:
        super().__init__()
        self.user = user

    @classmethod
    def get_display_name(cls) -> str:
        return _("calls")

    def stream(self, calls: QuerySet[Call], file_format: Format) -> Iterator[bytes]:
        """The file in pieces. Too many calls are refused here, before the first piece."""
        # Ids first, because a cursor that is open during a slow download would lock SQLite.
        ids = array("q", calls.values_list("pk", flat=True)[: MAX_EXPORTED_CALLS + 1].iterator())
        if len(ids) > MAX_EXPORTED_CALLS:
            raise FileError(_("That is more than 100,000 calls. Choose a shorter period."))
        rows = self._rows(ids, timezone.get_current_timezone())
        return WRITERS[file_format.get_extension()](list(self.fields), rows)

    def _rows(self, ids: "array[int]", zone: tzinfo) -> Iterator[list[Any]]:
        for start in range(0, len(ids), CALLS_A_QUERY):
            if start % CALLS_A_VIEWER == 0:
                viewer = Viewer(self.user)
            wanted = ids[start : start + CALLS_A_QUERY].tolist()
            calls = Call.objects.defer("preview").in_bulk(wanted)
            # One may have been pruned meanwhile.
            yield from (self._row(calls[pk], viewer, zone) for pk in wanted if pk in calls)

    def _row(self, call: Call, viewer: Viewer, zone: tzinfo) -> list[Any]:
        values = {name: getattr(call, field.attribute) for name, field in self.fields.items()}
        time = call.created_at
        local = time.astimezone(zone) if timezone.is_aware(time) else time
        values["time"] = local.isoformat(timespec="seconds")
        values["changes"] = [{key: c.get(key) for key in SHOWN_OF_A_CHANGE} for c in call.changes]
        if not viewer.may_see(call):
            values |= dict.fromkeys(("arguments", "result", "changes"), Mark.BLANK)
        # Not "(none)", which is there to empty a value in an import.
        return [Mark.BLANK if value in (None, "") else value for value in values.values()]
