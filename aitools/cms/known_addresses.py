"""Which addresses are the site's own, or stand in its content already."""

import re
from collections.abc import Sequence
from functools import partial

from django.db.models import Q

from aitools import ToolContext
from aitools.cms.content import lookup
from aitools.cms.content.addresses import dead_ends, own_path
from aitools.cms.content.searching import stored_where

# Each is a search of the site. Those beyond stay unknown, and so are flagged.
MAX_SEARCHED = 20


def known_to_site(addresses: Sequence[str], context: ToolContext) -> set[str]:
    paths = {each: path for each in addresses if (path := own_path(each, None, context))}
    visits = {each: (path, context.language) for each, path in paths.items()}
    dead = dead_ends(visits.values(), context)
    known = {each for each, visit in visits.items() if visit not in dead}
    scopes = lookup.visible(context).items()
    for address in [each for each in addresses if each not in known][:MAX_SEARCHED]:
        holds = partial(_holds, address)
        if any(stored_where(kind, contents, holds).exists() for kind, contents in scopes):
            known.add(address)
    return known


def _holds(address: str, column: str) -> Q:
    """As a whole: https://example.co is not known for being the start of https://example.com."""
    address = address.removeprefix("mailto:").removesuffix("/")[:1000]
    pattern = "(?:&|&amp;)".join(map(re.escape, address.split("&")))
    whole = rf"(?<![\w./-]){pattern}/?(?![\w/?#%-]|\.\w)"
    return Q(**{f"{column}__icontains": address.partition("&")[0], f"{column}__iregex": whole})
