"""An admin form as one user gets it. The admin's own view decides on their rights."""

from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from django import forms
from django.conf import settings
from django.contrib.admin.utils import flatten_fieldsets
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, QueryDict
from django.urls import ResolverMatch
from django.utils.translation import gettext as _

from aitools.calls.access import may_use_agent
from aitools.chat.location import resolve_address
from aitools.exceptions import Refused
from aitools.field_help.hooks import describe_form
from aitools.models import FieldPrompt, HelpedField
from aitools.tools.context import default_site_id
from aitools.tools.secret_fields import is_secret

_NOT_WORDS = (
    *(forms.EmailField, forms.GenericIPAddressField, forms.JSONField, forms.RegexField),
    *(forms.SlugField, forms.URLField, forms.UUIDField),
)


def holds_words(field: Any) -> bool:
    """Whether a form's field is one in which people write text."""
    return (
        isinstance(field, forms.CharField)
        and not isinstance(field, _NOT_WORDS)
        and isinstance(field.widget, forms.TextInput | forms.Textarea)
    )


class OpenForm:
    def __init__(self, request: HttpRequest, context: dict[str, Any]) -> None:
        self.request, self.context = request, context
        self.opts, self.form = context["opts"], context["adminform"].form

    @classmethod
    def on_page(cls, request: HttpRequest, context: dict[str, Any]) -> "OpenForm | None":
        """None unless this is the context of an add or change page that the user may save."""
        right = "has_add_permission" if context.get("add") else "has_change_permission"
        is_form = _is_form_view(request.resolver_match) and "adminform" in context
        return cls(request, context) if is_form and context.get(right) else None

    @classmethod
    def at(cls, request: HttpRequest, url: str) -> "OpenForm":
        """Open the address as the user would, without drawing it. Raises Refused."""
        if (address := resolve_address(request, url)) and _is_form_view(match := address.match):
            visit: Any = copy(request)
            visit.method, visit.GET, visit.POST = "GET", address.query, QueryDict()
            visit.path, visit.resolver_match = unquote(urlsplit(url).path), match
            visit.path_info = visit.path.removeprefix(request.META.get("SCRIPT_NAME", ""))
            with suppress(PermissionDenied, Http404):
                page = match.func(visit, *match.args, **match.kwargs)
                if form := cls.on_page(visit, getattr(page, "context_data", None) or {}):
                    return form
        raise Refused(_("You may not change this, or it no longer exists."))

    @cached_property
    def records(self) -> list[HelpedField]:
        """Those whose fields get a button here."""
        found = HelpedField.objects.filter(model=self.opts.label_lower, enabled=True)
        user, site_id = self.request.user, default_site_id()
        return [
            record
            for record in found.select_related("agent").prefetch_related("prompts")
            if record.name in self.text_fields
            and (not record.agent or may_use_agent(user, record.agent, site_id))
            and self.prompts(record)
        ]

    def prompts(self, record: HelpedField) -> list[FieldPrompt]:
        prompts = record.prompts.all()
        return [each for each in prompts if each.task != FieldPrompt.Task.PICTURE or self.picture]

    @cached_property
    def text_fields(self) -> dict[str, forms.BoundField]:
        """Those in which the user can write, without secrets."""
        in_model = {field.name: field for field in self.opts.concrete_fields}
        return {
            bound.name: bound
            for bound in self._editable_fields()
            if holds_words(bound.field) and not is_secret(in_model.get(bound.name, bound))
        }

    def max_length(self, name: str) -> int | None:
        field = self.form.fields[name]
        limits = [field.max_length, field.widget.attrs.get("maxlength")]
        limits += [each.max_length for each in self.opts.concrete_fields if each.name == name]
        return min((int(limit) for limit in limits if limit), default=None)

    def is_html(self, name: str) -> bool:
        return name in (self._fact("html_fields") or ())

    @property
    def language(self) -> str:
        """That of the content, if it is known."""
        return self._fact("language") or ""

    @property
    def languages(self) -> dict[str, str]:
        return {code: _(str(name)) for code, name in settings.LANGUAGES}

    @cached_property
    def picture(self) -> Any:
        """The stored file, or None."""
        shown = (
            each for each in self._editable_fields() if isinstance(each.field, forms.ImageField)
        )
        return self._fact("picture") or next(filter(None, (each.initial for each in shown)), None)

    def page_texts(self) -> list[str]:
        read = self._fact("read_page")
        return list(read()) if read else []

    def _editable_fields(self) -> list[forms.BoundField]:
        page = self.context["adminform"]
        names = (name for name in flatten_fieldsets(page.fieldsets) if name in self.form.fields)
        fields = (self.form[name] for name in names if name not in page.readonly_fields)
        return [bound for bound in fields if not (bound.field.disabled or bound.is_hidden)]

    def _fact(self, name: str) -> Any:
        return next(filter(None, (getattr(facts, name) for facts in self._facts)), None)

    @cached_property
    def _facts(self) -> list[Any]:
        answers = describe_form.send(self.opts.model, request=self.request, context=self.context)
        return [facts for __, facts in answers if facts]


def _is_form_view(match: ResolverMatch | None) -> bool:
    if not (match and (admin := getattr(match.func, "model_admin", None))):
        return False
    stem = f"{admin.opts.app_label}_{admin.opts.model_name}"
    return match.url_name in (f"{stem}_add", f"{stem}_change")
