"""Files that a rehearsed write puts into filer's storage, where no rollback removes them."""

import mimetypes
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import PurePosixPath
from typing import Any

from django.apps import apps
from django.core.files.storage import FileSystemStorage, Storage
from django.db.models.signals import post_save
from django.utils.html import escape

from aitools.cms.media_library import image_model

_current: ContextVar["NewFiles | None"] = ContextVar("aitools_new_files", default=None)


class NewFiles:
    def __init__(self) -> None:
        self.stored: dict[str, Storage] = {}
        """New images and their thumbnails, by name."""

    def inlined(self, html: str) -> str:
        """The files are gone by the time a browser would ask for them."""
        for name in sorted(self.stored, key=len, reverse=True):
            storage = self.stored[name]
            if (address := escape(storage.url(name))) in html:
                with storage.open(name) as file:
                    data = b64encode(file.read()).decode()
                html = html.replace(address, f"data:{mimetypes.guess_type(name)[0]};base64,{data}")
        return html

    def delete(self) -> None:
        for name, storage in self.stored.items():
            storage.delete(name)
            if isinstance(storage, FileSystemStorage):
                # filer gives each file folders of its own. One that is not empty ends this.
                with suppress(OSError):
                    for folder in PurePosixPath(name).parents[:-1]:
                        storage.delete(str(folder))


@contextmanager
def temporary_files() -> Iterator[NewFiles]:
    """Deletes the images that this thread adds in the block."""
    if apps.is_installed("filer"):
        from easy_thumbnails.signals import thumbnail_created

        post_save.connect(_note_image, sender=image_model())
        thumbnail_created.connect(_note_thumbnail)
    token = _current.set(files := NewFiles())
    try:
        yield files
    finally:
        _current.reset(token)
        files.delete()


def _note_image(instance: Any, created: bool, **kwargs: Any) -> None:
    files, name = _current.get(), instance.file.name
    if files and created and name:
        # A new row may share the file of an older one.
        sharing = apps.get_model("filer.File").objects.filter(file=name).exclude(pk=instance.pk)
        if not sharing.exists():
            files.stored[name] = instance.file.storage


def _note_thumbnail(sender: Any, **kwargs: Any) -> None:
    """Those of older images stay, because visitors' pages may use them by now."""
    if (files := _current.get()) and any(name in sender.name for name in files.stored):
        files.stored[sender.name] = sender.storage
