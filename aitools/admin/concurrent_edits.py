"""Refuses to save a form over what someone else has saved since it was opened."""

import hashlib
from collections.abc import Sequence
from typing import Any

from django.contrib import admin
from django.core import serializers
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext as _

# The hidden input in admin/aitools/change_form.html.
OPENED_AS = "_opened_as"


class ConcurrentEditsMixin(admin.ModelAdmin):
    inline_relations: Sequence[str] = ()
    """The related names of the rows that the form saves along with the record."""

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if obj := context["original"]:
            # A form that comes back with errors still dates from when it was first opened.
            is_posted = request.method == "POST"
            context["opened_as"] = request.POST.get(OPENED_AS) if is_posted else self._digest(obj)
        return super().render_change_form(request, context, *args, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        if obj is not None and (opened_as := request.POST.get(OPENED_AS, "")):
            base: Any = kwargs.get("form", self.form)
            require_unchanged = self._require_unchanged

            class GuardedForm(base):
                def clean(self) -> Any:
                    require_unchanged(request, obj.pk, opened_as)
                    return super().clean()

            kwargs["form"] = GuardedForm
        return super().get_form(request, obj, *args, **kwargs)

    def _require_unchanged(self, request: HttpRequest, pk: Any, opened_as: str) -> None:
        # The lock lasts until the view has saved, so a save at the same moment sees this one.
        stored = self.model._default_manager.select_for_update().filter(pk=pk).first()
        if stored is None or self._digest(stored) != opened_as:
            text = _(
                "Someone changed this after you opened it, so nothing was saved. What you entered "
                "is still below."
            )
            link = _("Open the current version in a new tab, and make your changes there.")
            raise ValidationError(
                format_html('{} <a href="{}" target="_blank">{}</a>', text, request.path, link)
            )

    def _digest(self, obj: Any) -> str:
        rows = [row for name in self.inline_relations for row in getattr(obj, name).order_by("pk")]
        return hashlib.sha256(serializers.serialize("json", [obj, *rows]).encode()).hexdigest()
