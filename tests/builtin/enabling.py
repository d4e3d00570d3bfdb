from aitools.calls.sync import sync_records
from aitools.models import ToolRecord


def enable(*names, **fields):
    """Switch on the records that a sync makes, as staff would."""
    sync_records()
    assert ToolRecord.objects.filter(name__in=names).update(enabled=True, **fields) == len(names)
