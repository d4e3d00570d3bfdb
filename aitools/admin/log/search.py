"""Search of the log. Whether a call is found must tell nothing of what the reader may not see."""

import json
from typing import Any

from django.db.models import Q, QuerySet

from aitools.admin.log.filters import NAME_COLUMNS, names_in_log
from aitools.calls.visibility import Viewer
from aitools.models import Call

# Rights are checked call by call, so the work needs a bound. It is a number of calls looked at,
# not of matches: hidden matches must not be able to crowd out visible ones.
SEARCHED_CALLS = 2000


def search_calls(calls: QuerySet[Call], term: str, user: Any) -> QuerySet[Call]:
    """Calls with the term in a name, or in arguments, result or changes that the user may see."""
    found = Q(pk=term) if term.isascii() and term.isdecimal() and len(term) < 19 else Q(pk__in=[])
    for column in NAME_COLUMNS:
        names = [name for name in names_in_log(column) if term.casefold() in name.casefold()]
        found |= Q(**{f"{column}__in": names})
    if user.is_superuser:
        return calls.filter(found | _contents_hold(term))
    newest = calls.order_by("-created_at", "-pk").values("pk")[:SEARCHED_CALLS]
    matches = Call.objects.filter(_contents_hold(term), pk__in=newest)
    viewer, needed = Viewer(user), ("user", "tool_class", "record_id", "site_id", "targets")
    visible = [call.pk for call in matches.only(*needed) if viewer.may_see(call)]
    return calls.filter(found | Q(pk__in=visible))


def _contents_hold(term: str) -> Q:
    # The columns are searched as JSON text, in which SQLite keeps non-ASCII letters escaped.
    spellings = {json.dumps(term, ensure_ascii=escaped)[1:-1] for escaped in (True, False)}
    columns = ("arguments", "result_json", "preview", "changes")
    return Q(*((f"{c}__icontains", s) for c in columns for s in spellings), _connector=Q.OR)
