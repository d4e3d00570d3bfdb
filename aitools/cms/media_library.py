"""Finds filer's files and folders under the user's rights. It can be imported without filer."""

import re
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db.models import Q, QuerySet
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _

from aitools import Denied, ToolContext, ToolError

_NAMES_TOLD = 30
_ID = re.compile(r"(?:#?|.* \(#)([0-9]{1,9})\)?")


def is_file_model(model: Any) -> bool:
    is_model = isinstance(model, type) and apps.is_installed("filer")
    return is_model and issubclass(model, apps.get_model("filer.File"))


def image_model() -> Any:
    return apps.get_model(getattr(settings, "FILER_IMAGE_MODEL", "filer.Image"))


def may_browse(user: Any) -> bool:
    return user.is_staff and user.has_perm("filer.can_use_directory_listing")


def visible_files(context: ToolContext, model: Any = None) -> QuerySet:
    """The images, or files of that model, which filer's own listing shows the user."""
    files, user = (model or image_model()).objects.all(), context.user
    if not may_browse(user):
        return files.none()
    if (readable := _readable_folder_ids(user)) == "All":
        return files
    return files.filter(Q(folder__in=readable) | Q(folder=None) | Q(owner=user))


def folder_paths(context: ToolContext) -> dict[int, str]:
    """Such as "Products/Tables", by id, for the folders that the user may see."""
    if not may_browse(context.user):
        return {}
    rows = apps.get_model("filer.Folder").objects.values_list("pk", "name", "parent", "owner")
    folders, readable = {pk: rest for pk, *rest in rows}, _readable_folder_ids(context.user)

    def path_of(pk: int) -> str:
        name, parent, __ = folders[pk]
        return f"{path_of(parent)}/{name}" if parent else name

    return {
        pk: path_of(pk)
        for pk, (*__, owner) in folders.items()
        if readable == "All" or pk in readable or owner == context.user.pk
    }


def find_folder(name: str, context: ToolContext) -> Any:
    """By its path, or by the end of its path."""
    paths, wanted = folder_paths(context), name.strip("/ ").casefold()
    found = [pk for pk, path in paths.items() if path.casefold() == wanted] or [
        pk for pk, path in paths.items() if path.casefold().endswith(f"/{wanted}")
    ]
    if len(found) != 1:
        choices = sorted(paths[pk] for pk in found or paths)[:_NAMES_TOLD]
        raise ToolError(_("“%s” names no single folder.") % name[:100], folders=choices)
    return apps.get_model("filer.Folder").objects.get(pk=found[0])


def find_file(name: str | int, context: ToolContext, model: Any = None) -> Any:
    """An image, or a file of that model, by its name, "folder/name", id or "name (#id)"."""
    if not may_browse(context.user):
        raise Denied(_("You may not use the media library."))
    files, name = visible_files(context, model), str(name).strip()
    found = list(files.filter(pk=by_id[1])) if (by_id := _ID.fullmatch(name)) else []
    found = found or _named(files, name, context)
    if not found:
        message = _("The media library has no “%s”. An attached picture needs add_image first.")
        raise ToolError(message % name[:100])
    if len(found) > 1:
        paths = folder_paths(context)
        choices = (f"{paths.get(each.folder_id, '')}/{reference(each)}" for each in found)
        raise ToolError(_("Several files have that name. Give one of: %s") % ", ".join(choices))
    return found[0]


def with_name(name: str) -> Q:
    return Q(name__iexact=name) | Q(original_filename__iexact=name)


def reference(file: Any) -> str:
    """How a result names it. `find_file` takes this back."""
    return f"{file.label} (#{file.pk})"


def thumbnail(file: Any) -> str:
    """The path of filer's own view, which checks the rights of whoever looks. Else empty."""
    if not (isinstance(file, image_model()) and file.file):
        return ""
    from filer.settings import FILER_THUMBNAIL_ICON_SIZE

    try:
        return reverse("admin:filer_file_fileicon", args=[file.pk, 2 * FILER_THUMBNAIL_ICON_SIZE])
    except NoReverseMatch:
        return ""


def _named(files: QuerySet, name: str, context: ToolContext) -> list[Any]:
    files = files.order_by("pk")
    if not name or (found := list(files.filter(with_name(name))[:_NAMES_TOLD])):
        return found if name else []
    if (parts := name.rpartition("/"))[0]:
        files = files.filter(folder=find_folder(parts[0], context))
    # A photo that was attached as HEIC is stored as JPEG.
    stem = re.sub(r"(?i)\.hei[cf]\Z", "", parts[2])
    without_suffix = Q(original_filename__iregex=rf"^{re.escape(stem[:255])}\.[a-z0-9]+$")
    return list(files.filter(with_name(parts[2] or name) | without_suffix)[:_NAMES_TOLD])


def _readable_folder_ids(user: Any) -> Any:
    """Or "All"."""
    return apps.get_model("filer.FolderPermission").objects.get_read_id_list(user)
