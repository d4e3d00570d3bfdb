"""A post's picture, categories, tags and date, which all its versions and languages share."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from djangocms_stories.models import Post, PostCategory

from aitools import ToolContext, ToolError
from aitools.cms.editing.form_values import chosen

NAMES = ("picture", "categories", "tags", "date")
MAX_TAGS = 50
_LISTS = {"categories", "tags"}


def form_field(name: str) -> Any:
    if name == "picture":
        return Post._meta.get_field("main_image").formfield(label=_("Picture"))
    if name == "categories":
        rows = PostCategory.objects.all()
        return forms.ModelMultipleChoiceField(rows, label=_("Categories"), required=False)
    if name == "tags":
        return forms.MultipleChoiceField(label=_("Tags"), required=False)
    return forms.DateTimeField(label=_("Date"))


def read(post: Post, name: str) -> Any:
    if name == "picture":
        return post.main_image_id
    if name == "date":
        return _as_text(post.date_published)
    column = "pk" if name == "categories" else "name"
    return sorted(getattr(post, name).values_list(column, flat=True)) if post.pk else []


def clean(post: Post, name: str, value: Any, context: ToolContext) -> Any:
    """As `read` would give it. Raises ValidationError or ToolError."""
    field = form_field(name)
    if value in ("", None, []):
        return [] if name in _LISTS else None
    if name == "picture":
        return chosen(field, value, context).pk
    if name == "date":
        return _as_text(field.clean(str(value)))
    items = value if isinstance(value, list) else str(value).split(",")
    return _categories(post, field, items, context) if name == "categories" else _tags(items)


def save(post_id: int, values: dict[str, Any]) -> None:
    post = Post.objects.get(pk=post_id)
    post.main_image_id = values.get("picture", post.main_image_id)
    if "date" in values:
        post.date_published = values["date"] and form_field("date").clean(values["date"])
    post.save()
    for name in values.keys() & _LISTS:
        getattr(post, name).set(values[name])


def _categories(post: Post, field: Any, names: list[Any], context: ToolContext) -> list[int]:
    own = Q(app_config=post.app_config) | Q(app_config=None) | Q(pk__in=read(post, "categories"))
    field.queryset = field.queryset.filter(own)
    try:
        return sorted(row.pk for row in chosen(field, [str(n).strip() for n in names], context))
    except ValidationError:
        known = [str(each) for each in field.queryset[:50]]
        raise ToolError(_("The blog has no such category."), categories=known) from None


def _tags(names: list[Any]) -> list[str]:
    if len(names) > MAX_TAGS:
        raise ToolError(_("A post takes up to %d tags.") % MAX_TAGS)
    tag_model = Post.tags.through.tag_model()
    field, tags = tag_model._meta.get_field("name").formfield(), set()
    for name in (field.clean(str(each)) for each in names if str(each).strip()):
        # So that "oak" does not become a second tag beside "Oak".
        known = list(tag_model.objects.filter(name__iexact=name).values_list("name", flat=True))
        tags.add(known[0] if known and name not in known else name)
    return sorted(tags)


def _as_text(moment: Any) -> str | None:
    if moment is None:
        return None
    local = timezone.localtime(moment) if timezone.is_aware(moment) else moment
    return local.replace(tzinfo=None).isoformat(" ", "seconds")
