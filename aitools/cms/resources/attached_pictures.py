"""Stores the attached pictures that a call names, so that they need no card of their own."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.apps import apps
from django.db import models, transaction
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from aitools import Change, Denied, ToolContext, ToolError
from aitools.cms import media_library
from aitools.cms.content.plugin_fields import fields_of, installed_types
from aitools.cms.content.registry import get_kinds
from aitools.toolkit import attached_picture

_DETAILS = ("attachment", "folder", "alt_text", "caption")


class AttachedPictures:
    """A picture field may have an attachment's name, or the arguments of add_image."""

    def __init__(self, arguments: dict[str, Any], context: ToolContext) -> None:
        self.arguments, self.context = arguments, context
        self.new: dict[int, dict[str, str]] = {}
        self.known: dict[int, Any] = {}
        _with_pictures(arguments, self._note)
        if self.new and not (
            media_library.may_browse(context.user) and context.user.has_perm("filer.add_file")
        ):
            raise Denied(_("You may not add pictures to the media library."))

    def changes(self) -> list[Change]:
        return [_adding("preview")(each, self.context) for each in self.new.values()]

    @contextmanager
    def standing_in(self) -> Iterator[dict[str, Any]]:
        """The arguments for planning. Forms take only stored rows, so these exist for a moment."""
        if not self.new:
            yield self._naming({})
            return
        with transaction.atomic():
            yield self._naming({key: self._stand_in(each) for key, each in self.new.items()})
            transaction.set_rollback(True)

    def store(self) -> dict[str, Any]:
        """Returns the arguments with the stored images in them."""
        return self._naming({key: _adding("store")(e, self.context) for key, e in self.new.items()})

    def _note(self, value: Any) -> Any:
        if not (picture := self._attached(value)):
            return value
        files = media_library.visible_files(self.context).order_by("pk")
        sha1 = hashlib.sha1(picture.data, usedforsecurity=False).hexdigest()
        if isinstance(value, dict):
            self.new[picture.id] = {key: str(value[key]) for key in _DETAILS if value.get(key)}
        elif stored := files.filter(media_library.with_name(picture.name), sha1=sha1).first():
            self.known[picture.id] = stored
        else:
            self.new.setdefault(picture.id, {"attachment": value})
        return value

    def _attached(self, value: Any) -> Any:
        if isinstance(value, dict) and "attachment" in value:
            return attached_picture(self.context, str(value["attachment"]))
        # "name (#id)" is how results name an image of the library.
        if not isinstance(value, str) or "(#" in value:
            return None
        try:
            return attached_picture(self.context, value)
        except ToolError:
            return None

    def _naming(self, images: dict[int, Any]) -> dict[str, Any]:
        def name(value: Any) -> Any:
            picture = self._attached(value)
            return media_library.reference((self.known | images)[picture.id]) if picture else value

        return _with_pictures(self.arguments, name)

    def _stand_in(self, details: dict[str, str]) -> Any:
        image = _adding("new_image")(details, self.context)
        names = ("original_filename", "folder", "owner", "is_public", "mime_type")
        stand_in = type(image)(**{name: getattr(image, name) for name in names})
        stand_in.pre_save_polymorphic()
        # filer's own save() wants a file, which no rollback would remove.
        models.Model.save(stand_in)
        return stand_in


def remove_unused(change: Change, context: ToolContext) -> None:
    """For an undo. A picture that someone has used or changed since stays."""
    _adding("remove_unused")(change, context)


def _adding(name: str) -> Callable[..., Any]:
    """That module needs filer."""
    return import_string(f"aitools.cms.pictures.add.{name}")


def _with_pictures(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list):
        return [_with_pictures(each, change) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: change(each) if key in _picture_fields() else _with_pictures(each, change)
        for key, each in value.items()
    }


@cache
def _picture_fields() -> set[str]:
    """The names that fields for one image have, in any plugin or kind."""
    if not apps.is_installed("filer"):
        return set()
    fields = [
        *(
            (name, f.form_field)
            for each in installed_types()
            for name, f in fields_of(each).items()
        ),
        *((name, kind.form_field(name)) for kind in get_kinds().values() for name in kind.settings),
    ]
    picked = ((name, getattr(getattr(f, "queryset", None), "model", None)) for name, f in fields)
    return {name for name, model in picked if model is media_library.image_model()}
