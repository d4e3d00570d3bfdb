"""Tells field help about pages, posts, rich text and filer's pictures."""

from functools import partial
from typing import Any

from django.apps import apps
from django.dispatch import receiver
from django.http import HttpRequest
from djangocms_text.widgets import TextEditorWidget

from aitools import ToolContext
from aitools.cms.content.documents import Document
from aitools.cms.content.registry import get_kinds
from aitools.field_help import ready
from aitools.field_help.hooks import FormFacts, ReadyField, describe_form, register_ready_fields
from aitools.toolkit import readable_text

_ANY_TEXT = (ready.SHORTEN, ready.FIX_SPELLING, ready.TRANSLATE)


@receiver(register_ready_fields)
def ready_fields(**kwargs: Any) -> list[ReadyField]:
    wanted = [
        ("cms.pagecontent", "title", ready.WRITE_TITLE),
        ("cms.pagecontent", "page_title", ready.WRITE_TITLE),
        ("cms.pagecontent", "menu_title", ready.WRITE_TITLE),
        ("cms.pagecontent", "meta_description", ready.WRITE_DESCRIPTION),
    ]
    if apps.is_installed("djangocms_stories"):
        wanted.append(("djangocms_stories.post", "content__abstract", ready.WRITE_ABSTRACT))
    if image_model := _image_model():
        wanted.append((image_model._meta.label_lower, "default_alt_text", ready.DESCRIBE_PICTURE))
    return [ReadyField(model, name, [own, *_ANY_TEXT]) for model, name, own in wanted]


@receiver(describe_form)
def describe_content(request: HttpRequest, context: dict[str, Any], **kwargs: Any) -> FormFacts:
    # A grouper's admin, such as a post's, shows one version of one language beside the owner.
    shown = context.get("content_instance") or context["original"]
    is_document = any(isinstance(shown, kind.model) for kind in get_kinds().values())
    image_model, fields = _image_model(), context["adminform"].form.fields
    return FormFacts(
        language=shown.language if is_document and hasattr(shown, "language") else _tab(context),
        read_page=partial(_read_blocks, shown, request.user) if is_document else None,
        picture=shown.file if image_model and isinstance(shown, image_model) else None,
        html_fields=[
            n for n, field in fields.items() if isinstance(field.widget, TextEditorWidget)
        ],
    )


def _tab(context: dict[str, Any]) -> str:
    """The language in which content is being added."""
    language = context.get("language")
    return language if isinstance(language, str) else ""


def _read_blocks(content: Any, user: Any) -> list[str]:
    """Without its own fields: the form has newer values of those that the user may see."""
    document = Document(content)
    if not document.kind.may_see(document.owner, ToolContext(user=user)):
        return []
    units = (unit for unit in document.texts() if unit.path.block)
    return [readable_text(unit.value) if unit.format == "html" else unit.value for unit in units]


def _image_model() -> Any:
    if not apps.is_installed("filer"):
        return None
    from filer.settings import FILER_IMAGE_MODEL

    return apps.get_model(FILER_IMAGE_MODEL)
