"""A text that is left empty falls back on another, which its field shows and offers to edit."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from aitools.calls.setup_problems import record_tool
from aitools.models import ToolRecord
from aitools.tools.context import ToolContext


def show_inherited(field: forms.Field, text: Any) -> None:
    if text:
        # forms.js adds the button, since a placeholder cannot be selected and copied.
        field.widget.attrs |= {"placeholder": text, "data-adopt": _("Edit this text")}


def class_prompt(record: ToolRecord, user: Any) -> str:
    tool = record_tool(record)
    try:
        return tool.get_prompt(ToolContext(user=user)) if tool else ""
    except Exception:
        # It may depend on a config that is not there yet, and the record must stay editable.
        return ""
