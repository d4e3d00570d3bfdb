"""Where a text occurs in a document, and what replacing it there changes."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from aitools.cms.content.blocks import Path, TextUnit
from aitools.cms.editing.edits import SetFields, set_texts
from aitools.cms.text import links, matching, phone_numbers
from aitools.cms.text.markup import readable
from aitools.cms.text.matching import Splice, Terms


@dataclass(eq=False)
class Occurrence:
    """A match in words, a match in a link's address, or both if the link shows what it leads to."""

    unit: TextUnit
    number: str
    """Tells it from the others in its unit, whatever the replacement is."""
    excerpt: str
    splices: dict[TextUnit, list[Splice]] = field(default_factory=dict)
    doubt: matching.Doubt = ""
    is_link: bool = False
    places: int = 1
    """A link that goes with its label is a second one."""

    @property
    def dials(self) -> str | None:
        """The number of a link that does not show one."""
        return phone_numbers.dialled_by(self.excerpt) if self.is_link else None

    @property
    def changes_anything(self) -> bool:
        found = self.splices.items()
        return any(matching.changes(u.value, matching.Match("", tuple(each))) for u, each in found)


def find_occurrences(
    texts: Sequence[TextUnit], addresses: Sequence[TextUnit], terms: Terms
) -> list[Occurrence]:
    found = {unit: _in_unit(unit, terms) for unit in texts}
    labels = defaultdict(list)
    for unit in texts:
        labels[unit.path.block].append(unit)
    own = [
        each
        for unit in addresses
        for each in _in_field(unit, labels[unit.path.block], found, terms)
    ]
    return [*(each for occurrences in found.values() for each in occurrences), *own]


def in_markup(texts: Sequence[TextUnit], terms: Terms) -> list[Occurrence]:
    """For terms that hold tags."""
    return [
        Occurrence(unit, str(number), match.excerpt, {unit: _with_link(unit, match)}, match.doubt)
        for unit in texts
        if unit.format == "html"
        for number, match in enumerate(matching.find_markup(unit.value, terms), 1)
    ]


def replaced(occurrences: Iterable[Occurrence]) -> dict[Path, str]:
    splices: dict[TextUnit, list[Splice]] = defaultdict(list)
    for occurrence in occurrences:
        for unit, pieces in occurrence.splices.items():
            splices[unit] += pieces
    return {unit.path: matching.spliced(unit.value, pieces) for unit, pieces in splices.items()}


def as_edits(occurrences: Iterable[Occurrence]) -> list[SetFields]:
    return set_texts(replaced(occurrences))


def _with_link(unit: TextUnit, match: matching.Match) -> list[Splice]:
    """Its splices, and that of the link around it if the link shows what it leads to."""
    for link in links.links_in(unit.value):
        first, last = link.label_span
        if all(first <= start and end <= last for start, end, __ in match.splices):
            labels = link.label(), link.label(match.splices)
            if address := links.following_label(link.address, *labels):
                return [*match.splices, link.leading_to(address)]
    return [*match.splices]


def _in_unit(unit: TextUnit, terms: Terms) -> list[Occurrence]:
    matches = matching.find_text(unit.value, terms, is_html=unit.format == "html")
    found = [
        Occurrence(unit, str(number), match.excerpt, {unit: [*match.splices]}, match.doubt)
        for number, match in enumerate(matches, 1)
    ]
    if unit.format != "html":
        return found
    owners = {piece: each for each in found if not each.doubt for piece in each.splices[unit]}
    pieces = sorted(owners)
    for number, link in enumerate(links.links_in(unit.value), 1):
        first, last = link.label_span
        inside = pieces[bisect_left(pieces, (first,)) : bisect_left(pieces, (last + 1,))]
        address = _new_address(link.address, link.label(), link.label(inside), terms)
        if address is None:
            continue
        if inside:
            head, *others = dict.fromkeys(owners[piece] for piece in inside)
            for other in (each for each in others if each in found):
                head.splices[unit] += other.splices[unit]
                head.places += 1
                found.remove(other)
            head.splices[unit].append(link.leading_to(address))
            head.places += 1
        else:
            splices = {unit: [link.leading_to(address)]}
            found.append(Occurrence(unit, f"link{number}", link.address, splices, is_link=True))
    return found


def _in_field(
    unit: TextUnit, labels: list[TextUnit], found: dict[TextUnit, list[Occurrence]], terms: Terms
) -> Iterator[Occurrence]:
    """The block's words are the link's label, as a button's are."""
    label = next((each for each in labels if phone_numbers.number_in(each.value)), None)
    label = label or next(iter(labels), None)
    inside = [each for each in found[label] if not (each.doubt or each.is_link)] if label else []
    old = label.value if label else ""
    new = replaced(inside).get(label.path, old) if label else ""
    if label and label.format == "html":
        old, new = readable(old), readable(new)
    if (address := _new_address(unit.value, old, new, terms)) is not None:
        splices = {unit: [(0, len(unit.value), address)]}
        if inside:
            inside[0].splices |= splices
            inside[0].places += 1
        else:
            yield Occurrence(unit, "1", unit.value, splices, is_link=True)


def _new_address(address: str, old_label: str, new_label: str, terms: Terms) -> str | None:
    """A link that shows a number or an address goes on leading to what it shows."""
    return links.following_label(address, old_label, new_label) or links.readdressed(
        address, old_label, terms
    )
