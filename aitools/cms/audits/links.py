"""Finds the links to this site's own pages, posts and files that lead nowhere."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from django.apps import apps
from django.utils.translation import gettext as _

from aitools import ToolContext
from aitools.cms.audits.findings import Finding, Scope
from aitools.cms.audits.mentions import FILE, IMAGE, mentions_in
from aitools.cms.content.addresses import dead_ends, own_path
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.registry import get_kinds

Pointer = tuple[str, str]
"""A reference such as "cms.page:5", and the language of the page that holds it."""


def broken(scope: Scope) -> Iterator[Finding]:
    context = scope.context
    for batch in scope.batches():
        places = [
            (each, mention, None if mention.reference else own_path(mention.address, each, context))
            for each in batch
            for mention in mentions_in(each)
        ]
        dead = dead_ends(((path, each.language) for each, __, path in places if path), context)
        pointers = {(m.reference, each.language) for each, m, __ in places if m.reference}
        problems = _problems(pointers, context)
        for document, mention, path in places:
            link = (mention.reference or mention.address)[:200]
            problem = problems.get((mention.reference, document.language))
            if (path, document.language) in dead:
                problem = _("Visitors find nothing at %s.") % link
            if problem:
                details = {**mention.place(), "link": link}
                yield Finding(document, document.language, problem, details)


def _problems(pointers: Iterable[Pointer], context: ToolContext) -> dict[Pointer, str]:
    kinds = {kind.owner_model._meta.label_lower: kind for kind in get_kinds().values()}
    problems: dict[Pointer, str] = {}
    groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for reference, language in pointers:
        if found := re.fullmatch(r"(\w+\.\w+):([0-9]{1,9})", reference):
            groups[found[1].lower(), language][int(found[2])] = reference
    for (label, language), references in groups.items():
        if label in kinds:
            failures = _unreachable(kinds[label], set(references), language, context)
        else:
            failures = _deleted(label, set(references))
        problems |= {(references[pk], language): problem for pk, problem in failures.items()}
    return problems


def _unreachable(
    kind: ContentKind, ids: set[int], language: str, context: ToolContext
) -> dict[int, str]:
    """What the user may not see is told as if it were deleted."""
    among = f"{kind.owner_field}__in"
    live = kind.reachable(language).filter(**{among: ids})
    lost = ids - set(live.values_list(kind.owner_field, flat=True))
    seen = kind.visible(context).filter(**{among: lost})
    titles = dict(seen.order_by("-pk").values_list(kind.owner_field, kind.title_field))
    return {
        pk: _("It points to “%s”, which is not published.") % titles[pk]
        if pk in titles
        else _("It points to content that is no longer there.")
        for pk in lost
    }


def _deleted(label: str, ids: set[int]) -> dict[int, str]:
    try:
        rows = apps.get_model(FILE if label == IMAGE else label)._base_manager.filter(pk__in=ids)
        ids = ids - set(rows.values_list("pk", flat=True))
    except LookupError:
        pass  # Its app has been removed, and with it every row.
    if label in (FILE, IMAGE):
        return dict.fromkeys(ids, _("It points to a file that has been deleted."))
    return dict.fromkeys(ids, _("It points to content that is no longer there."))
