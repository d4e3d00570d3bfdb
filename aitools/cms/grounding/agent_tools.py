"""The other tools of the agent that a message is grounded for."""

from django.db.models import Q, QuerySet

from aitools import ToolContext
from aitools.models import ToolRecord


def records_in_use(context: ToolContext, *classes: str) -> QuerySet[ToolRecord]:
    in_use = Q(is_default=True)
    if agent := context.agent:
        in_use |= Q(attachments__agent=agent) | Q(groups__attachments__agent=agent)
    return ToolRecord.objects.filter(in_use, tool_class__in=classes)
