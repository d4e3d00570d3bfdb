from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from import_export.fields import Field
from import_export.resources import Resource

from aitools.admin.transfer.cells import Mark
from aitools.admin.transfer.files import FileError
from aitools.calls.visibility import Viewer
from aitools.models import Call

# A file is built in memory.
MAX_EXPORTED_CALLS = 100_000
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
        self.viewer = Viewer(user)

    @classmethod
    def get_display_name(cls) -> str:
        return _("calls")

    def before_export(self, queryset: QuerySet[Call], **kwargs: Any) -> None:
        if queryset.order_by().values("pk")[MAX_EXPORTED_CALLS:].exists():
            raise FileError(_("That is more than 100,000 calls. Choose a shorter period."))

    def export_resource(self, instance: Call, *args: Any, **kwargs: Any) -> list[Any]:
        values = {name: getattr(instance, field.attribute) for name, field in self.fields.items()}
        values["time"] = instance.created_at.isoformat(timespec="seconds")
        values["changes"] = [
            {key: c.get(key) for key in SHOWN_OF_A_CHANGE} for c in instance.changes
        ]
        if not self.viewer.may_see(instance):
            values |= dict.fromkeys(("arguments", "result", "changes"), Mark.BLANK)
        # Not "(none)", which is there to empty a value in an import.
        return [Mark.BLANK if value in (None, "") else value for value in values.values()]
