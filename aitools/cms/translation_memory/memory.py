"""Stores and recalls what the source was, which tells what has changed there since."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from django.db.models import Exists, OuterRef, QuerySet
from djangocms_versioning.constants import ARCHIVED, DRAFT, PUBLISHED

from aitools.cms.content.blocks import Block, TextUnit, digest
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind
from aitools.cms.translation_memory.models import TranslationSource
from aitools.cms.translation_memory.segments import Parted

_BATCH = 100


class Keyed:
    """A document's blocks and texts by keys that are the same in its drafts and translations."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.blocks: dict[str, Block] = {}
        self.keys: dict[Block, str] = {}
        seen: Counter[str] = Counter()
        for block in document.tree().values():
            seen[block.stamp] += 1
            key = f"{block.stamp}#{seen[block.stamp]}"
            self.blocks[key], self.keys[block] = block, key
        self.texts: dict[str, TextUnit] = {}
        for unit in document.texts():
            holder = self.keys[document.tree()[unit.path.block]] if unit.path.block else ""
            if unit.is_editable:
                self.texts[f"{holder}/{unit.path.field}"] = unit

    def holder_of(self, block: Block) -> str:
        """Its parent's key, or its slot."""
        return self.keys[block.parent] if block.parent else block.slot

    def structure(self) -> list[list[str]]:
        return [[key, self.holder_of(block)] for key, block in self.blocks.items()]

    def digest(self) -> str:
        return digest([self.structure(), {key: unit.value for key, unit in self.texts.items()}])


def split_key(key: str) -> tuple[str, str]:
    """A text's key as that of its block, which is empty for the document's own, and its field."""
    block, __, field = key.rpartition("/")
    return block, field


def remember(
    source: Document, translation: Document, corrected: frozenset[str] = frozenset()
) -> TranslationSource:
    """Call it when a translation is written. A person wrote the texts with `corrected` keys."""
    keyed, written = Keyed(source), Keyed(translation).texts
    earlier = recall(translation)
    texts = {}
    for key, unit in keyed.texts.items():
        known = earlier.texts.get(key) if earlier else None
        if known and known["source"] == digest(unit.value):
            texts[key] = known
            continue
        texts[key] = {
            "source": digest(unit.value),
            "segments": [each.digest for each in Parted(unit.value, unit.format).segments],
            "written": digest(written[key].value) if key in written.keys() - corrected else "",
        }
    return TranslationSource.objects.create(
        version=translation.version,
        kind=source.kind.name,
        owner_id=source.owner.pk,
        language=translation.language,
        source_language=source.language,
        digest=keyed.digest(),
        blocks=keyed.structure(),
        texts=texts,
    )


def recall(translation: Document) -> TranslationSource | None:
    """None for a translation that was made by hand."""
    own = {"owner_id": translation.owner.pk, "language": translation.language}
    return newest(translation.kind).filter(**own).first()


def newest(kind: ContentKind) -> QuerySet[TranslationSource]:
    """The row that counts for each translation."""
    rows = TranslationSource.objects.filter(kind=kind.name).exclude(version__state=ARCHIVED)
    same = {name: OuterRef(name) for name in ("owner_id", "language")}
    return rows.filter(~Exists(rows.filter(**same, pk__gt=OuterRef("pk"))))


def stale_translations(
    kind: ContentKind, sources: QuerySet, language: str = ""
) -> Iterator[tuple[Document, str]]:
    """Each of these current contents that has changed since it was translated, and into what."""
    rows = newest(kind).filter(language=language) if language else newest(kind)
    same = {kind.owner_field: OuterRef("owner_id"), "language": OuterRef("language")}
    rows = rows.filter(Exists(kind.versions().filter(**same, state__in=(DRAFT, PUBLISHED))))
    own = rows.filter(owner_id=OuterRef(kind.owner_field), source_language=OuterRef("language"))
    translated = sources.filter(Exists(own)).order_by("pk").iterator(_BATCH)
    while batch := list(Document.read_all(islice(translated, _BATCH))):
        remembered = defaultdict(list)
        found = rows.filter(owner_id__in=[each.owner.pk for each in batch])
        for row in found.defer("blocks", "texts").order_by("language"):
            remembered[row.owner_id, row.source_language].append(row)
        for source in batch:
            now = Keyed(source).digest()
            for row in remembered[source.owner.pk, source.language]:
                if row.digest != now:
                    yield source, row.language
