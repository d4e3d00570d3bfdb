"""Sets an image's alt text and caption. They have no drafts, so visitors get them at once."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.editing.caches import clear_for
from aitools.cms.media_library import image_model, may_browse, thumbnail, visible_files
from aitools.cms.pictures.usage import live_owners
from aitools.toolkit import lock_targets, resolve_reference

COLUMNS = {"alt_text": "default_alt_text", "caption": "default_caption"}
LABELS = {"alt_text": gettext_lazy("Alt text"), "caption": gettext_lazy("Caption")}


def may_change_images(user: Any) -> bool:
    needed = "{0.app_label}.change_{0.model_name}".format(image_model()._meta)
    return may_browse(user) and (user.has_perm(needed) or user.has_perm("filer.change_file"))


def require_editable(image: Any, context: ToolContext) -> None:
    if not (
        may_change_images(context.user)
        and visible_files(context).filter(pk=image.pk).exists()
        and admin.site.get_model_admin(image_model()).has_change_permission(context.request, image)
    ):
        raise Denied(_("You may not change this image."))


def clean_texts(values: Mapping[str, Any]) -> dict[str, str]:
    """Those of `alt_text` and `caption` that are given, as filer's form would take them."""
    cleaned = {}
    for name in (name for name in COLUMNS if name in values):
        field = image_model()._meta.get_field(COLUMNS[name]).formfield()
        try:
            cleaned[name] = field.clean(" ".join(values[name].split())) or ""
        except ValidationError as error:
            raise ToolError(f"{name}: {' '.join(error.messages)}") from None
    return cleaned


def plan_texts(image: Any, values: Mapping[str, Any], context: ToolContext) -> list[Change]:
    """Checks the rights, and gives a change for each text that would differ."""
    require_editable(image, context)
    return [
        Change(
            label=f"{image.label}: {LABELS[name]}",
            target=image,
            before=_text_of(image, name),
            after=text,
            url=image.get_admin_change_url(),
            live=True,
            # The words were written for this picture, and filer lets one replace the file.
            basis=image.sha1,
            pictures_after=[thumbnail(image)],
            undo_data={"version": 1, "kind": "image_text", "name": name},
        )
        for name, text in clean_texts(values).items()
        if text != _text_of(image, name)
    ]


def write_texts(changes: list[Change], context: ToolContext) -> None:
    """Makes and records planned changes, in a transaction. Raises Conflict if one is stale."""
    lock_targets(change.target for change in changes)
    for change in changes:
        if not isinstance(image := resolve_reference(change.target), image_model()):
            raise Conflict(_("The image has been deleted."))
        require_editable(image, context)
        if _text_of(image, name := change.undo_data["name"]) != change.before:
            raise Conflict(_("“%s” has been changed since.") % change.label)
        setattr(image, COLUMNS[name], change.after or None)
        image.save()
        image_admin = admin.site.get_model_admin(image_model())
        image_admin.log_change(context.request, image, [{"changed": {"fields": [COLUMNS[name]]}}])
        context.record(change)


def undo_texts(changes: list[Change], context: ToolContext) -> None:
    inverses = [replace(each, before=each.after, after=each.before) for each in reversed(changes)]
    write_texts(inverses, context)


def clear_for_images(changes: Iterable[Change]) -> None:
    """Clears the caches of the live contents that show the changed images."""
    rows = map(resolve_reference, {change.target for change in changes})
    if owners := live_owners([row for row in rows if isinstance(row, image_model())]):
        clear_for(owners)


def _text_of(image: Any, name: str) -> str:
    return getattr(image, COLUMNS[name]) or ""
