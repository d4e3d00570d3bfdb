from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from aitools.models import GlossaryTerm, HouseStyle


class HouseStyleForm(forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "language" not in self.fields:
            return
        names = {code.lower(): _(name) for code, name in settings.LANGUAGES}
        # Also one that has left the settings, or saving would turn it into every language's.
        own = self.instance.language
        choices = {own: own, **names, "": _("All languages")}
        self.fields["language"] = forms.ChoiceField(
            label=_("Language"), required=False, choices=sorted(choices.items())
        )

    def clean_language(self) -> str:
        # The model's own check passes over an empty value.
        language = self.cleaned_data["language"]
        if HouseStyle.objects.filter(language=language).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(_("There is already a house style for this language."))
        return language


class GlossaryFormSet(forms.BaseInlineFormSet):
    def clean(self) -> None:
        super().clean()
        kept = (form for form in self.forms if form not in self.deleted_forms)
        terms = [term.lower() for form in kept if (term := form.cleaned_data.get("term"))]
        if len(set(terms)) < len(terms):
            raise forms.ValidationError(_("A term can be in a glossary only once."))


class GlossaryInline(admin.TabularInline):
    """Its rows are part of the house style, and have its permissions."""

    model = GlossaryTerm
    formset = GlossaryFormSet
    extra = 1

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(f"aitools.{'change' if obj else 'add'}_housestyle")

    has_add_permission = has_delete_permission = has_change_permission


class HouseStyleAdmin(admin.ModelAdmin):
    form = HouseStyleForm
    inlines = [GlossaryInline]
    list_display = ["name", "start", "term_count"]
    search_fields = ["rules", "terms__term", "terms__translation"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[HouseStyle]:
        return super().get_queryset(request).annotate(term_count=Count("terms", distinct=True))

    @admin.display(description=_("language"), ordering="language")
    def name(self, style: HouseStyle) -> str:
        return str(style)

    @admin.display(description=_("rules"))
    def start(self, style: HouseStyle) -> str:
        return Truncator(style.rules).chars(100)

    @admin.display(description=_("glossary"), ordering="term_count")
    def term_count(self, style: Any) -> int:
        return style.term_count
