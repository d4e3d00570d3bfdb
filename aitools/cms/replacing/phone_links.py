"""What a replacement of one phone number by another has to be careful of, or tell of."""

from collections.abc import Iterator, Sequence

from django.db.models import Q
from django.utils.translation import gettext as _

from aitools.cms.content.documents import Document
from aitools.cms.content.text_filters import NOTHING
from aitools.cms.editing.occurrences import Occurrence, replaced
from aitools.cms.text import links, phone_numbers
from aitools.cms.text.markup import readable
from aitools.cms.text.matching import Terms


def might_be_in(column: str, terms: Terms) -> Q:
    if not phone_numbers.changes_number(terms.find, terms.replace):
        return NOTHING
    return Q(**{f"{column}__regex": phone_numbers.last_digits_pattern(terms.find)})


def unsure(found: Sequence[Occurrence], terms: Terms) -> dict[Occurrence, str]:
    """The links that show no number, if they would take the one to find for several countries'."""
    abroad = {each: each.dials for each in found if (each.dials or "").startswith("+")}
    if len(set(abroad.values())) < 2:
        return {}
    return {each: _link_stays(each.excerpt) for each in abroad}


def left_behind(document: Document, found: Sequence[Occurrence], terms: Terms) -> Iterator[str]:
    """Where the old number is still written or dialled afterwards, in another spelling."""
    if not phone_numbers.changes_number(terms.find, terms.replace):
        return
    old, new, after = phone_numbers.number_in(terms.find), terms.replace, replaced(found)
    addresses = [after.get(unit.path, unit.value) for unit in document.links()]
    for unit in document.texts():
        text = after.get(unit.path, unit.value)
        if unit.format == "html":
            addresses += [link.address for link in links.links_in(text)]
            text = readable(text)
        for spelling in phone_numbers.spellings(text, terms.find):
            if spelling not in new and unit.is_editable:
                yield _("The number is written “%s” here. Replace that too.") % spelling
    for address in addresses:
        dialled = phone_numbers.dialled_by(address)
        if old and dialled and phone_numbers.ends_alike(dialled, old):
            yield _link_stays(address)


def _link_stays(address: str) -> str:
    return _("The link to %s stays, since it may be another number.") % address[:60]
