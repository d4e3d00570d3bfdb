"""Writes a picture's alt text. django-filer has no drafts, so it is live once it is applied."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from aitools import Change, Conflict, ToolContext, ToolError
from aitools.cms.change_sets.tasks.base import Skip, Wanted, Work, language_in_english
from aitools.cms.content.blocks import digest
from aitools.cms.media_library import image_model, thumbnail, visible_files
from aitools.cms.pictures import texts
from aitools.cms.pictures.read import bytes_of
from aitools.cms.translation_memory.segments import Parted
from aitools.providers import Image
from aitools.toolkit import UnreadableFile, prepare_photo

KIND = "image"
_KEY = "alt_text"


class AltText(Work):
    is_live_at_once = True

    @classmethod
    def scopes(cls, context: ToolContext) -> Iterator[tuple[str, QuerySet, QuerySet]]:
        yield KIND, visible_files(context).values("pk"), image_model().objects.values("pk")

    @classmethod
    def take_back(cls, changes: list[Change], context: ToolContext) -> None:
        texts.undo_texts(changes, context)

    @classmethod
    def clear_caches(cls, changes: list[Change]) -> None:
        texts.clear_for_images(changes)

    @cached_property
    def image(self) -> Any:
        own = {"pk": self.item.owner_id}
        if not visible_files(self.context).filter(**own).exists():
            raise Conflict(_("The content is gone, or is hidden from you."))
        return image_model().objects.get(**own)

    @property
    def target(self) -> str:
        return f"{image_model()._meta.label_lower}:{self.item.owner_id}"

    def fingerprint(self) -> str:
        return digest([self.image.sha1, self.image.default_alt_text or ""])

    def may_change(self) -> bool:
        try:
            texts.require_editable(self.image, self.context)
        except ToolError:
            return False
        return True

    def wanted(self) -> list[Wanted]:
        before, name = self.image.default_alt_text or "", self.image.label
        if before.strip() and not self.item.overwrite:
            raise Skip(_("It has an alt text already."))
        texts.require_editable(self.image, self.context)
        limit = image_model()._meta.get_field(texts.COLUMNS[_KEY]).max_length
        parted, label = Parted(f"File: {name}", "text", limit), str(texts.LABELS[_KEY])
        return [Wanted(key=_KEY, label=label, source=name, before=before, parted=parted)]

    def prompt(self) -> str:
        return (
            "The text names the picture's file. Answer with the picture's alt text, in "
            f"{language_in_english(self.item.language)}: what it shows, for someone who cannot see "
            "it, in one plain sentence of at most 125 characters."
        )

    def images(self) -> Sequence[Image]:
        try:
            media_type, data = prepare_photo(bytes_of(self.image))
        except UnreadableFile as problem:
            raise ToolError(str(problem)) from None
        return [Image(media_type=media_type, data=data)]

    def require_publishable(self) -> None:
        texts.require_editable(self.image, self.context)

    def picture(self) -> str:
        return thumbnail(self.image)

    def changes(self) -> list[Change]:
        return texts.plan_texts(self.image, self.values(), self.context)

    def write(self) -> None:
        texts.write_texts(self.changes(), self.context)
