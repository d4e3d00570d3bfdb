"""The buttons on an admin page, and the view that answers them."""

from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from aitools.calls.access import may_chat
from aitools.chat.launcher import csp_nonce
from aitools.chat.views.endpoint import number_in, text_in
from aitools.diff import compare
from aitools.exceptions import Refused
from aitools.field_help.open_form import OpenForm
from aitools.field_help.suggestions import PURPOSE, Question, length_in_form
from aitools.providers import ProviderError
from aitools.runs.completion import is_switched_off
from aitools.runs.limits import require_pace
from aitools.tools.change import Change


def render_buttons(request: HttpRequest, context: dict[str, Any]) -> str:
    """Empty unless the page's form has a field with help for this user."""
    form = OpenForm.on_page(request, context)
    if not form or is_switched_off(PURPOSE) or not may_chat(request.user) or not form.records:
        return ""
    site: Any = request.resolver_match
    values = {
        "url": reverse("admin:aitools_field_help", current_app=site.namespace),
        "page": request.get_full_path(),
        "nonce": csp_nonce(request),
        "form": form,
        "language": form.language or get_language(),
        "inputs": {name: bound.id_for_label for name, bound in form.text_fields.items()},
        "fields": [(form.text_fields[each.name], form.prompts(each)) for each in form.records],
    }
    return render_to_string("aitools/field_help/buttons.html", values)


def suggest(request: HttpRequest) -> dict[str, str]:
    require_pace(request.user)
    question = _question(request)
    try:
        value = question.suggest()
    except ProviderError as error:
        raise Refused(str(error)) from None
    before = question.text
    change = Change(
        label="", before=before, after=value, format="html" if question.is_html else "text"
    )
    diff = compare(change)
    context = {
        "diff": diff,
        # An empty editor holds one empty paragraph.
        "shows_markup": diff.markup_changed and before != "<p></p>",
        "format": change.format,
        "is_same": value == before,
        "length": length_in_form(value),
        "max_length": question.max_length,
        "broken_terms": question.broken_terms(value),
    }
    return {"value": value, "html": render_to_string("aitools/field_help/suggestion.html", context)}


def _question(request: HttpRequest) -> Question:
    posted = request.POST
    form = OpenForm.at(request, text_in(posted, "page"))
    record = next((each for each in form.records if each.name == posted.get("field")), None)
    offered = {each.pk: each for each in form.prompts(record)} if record else {}
    if not (record and (prompt := offered.get(number_in(posted, "prompt")))):
        raise Refused(_("This prompt is no longer offered for this field."))
    return Question(
        form=form,
        record=record,
        prompt=prompt,
        values={name: text_in(posted, f"value-{name}") for name in form.text_fields},
        target_language=text_in(posted, "language"),
    )
