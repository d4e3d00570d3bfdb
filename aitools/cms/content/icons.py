"""The icons of djangocms-frontend, whose form takes any JSON and trusts its picker to fill it."""

import re
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from aitools.cms.content.plugin_fields import is_a, is_empty

EXAMPLE = '{"library": "bootstrap-icons", "iconClass": "bi bi-star"}'
_NAMES = ("library", "libraryId", "libraryName", "iconClass", "iconText")


def is_icon(form_field: Any) -> bool:
    return is_a(form_field, "IconPickerField")


def as_picked(value: Any) -> dict[str, str] | None:
    """What the picker would store. Its HTML is printed unescaped, so it is always made here."""
    if is_empty(value):
        return None
    names = {key: value[key] for key in _NAMES if value.get(key)} if isinstance(value, dict) else {}
    are_plain = all(isinstance(n, str) and re.fullmatch(r"[\w -]+", n) for n in names.values())
    if "iconClass" not in names or not are_plain:
        raise ValidationError(_("Give %s.") % EXAMPLE)
    return names | {"iconHtml": f'<i class="{names["iconClass"]}">{names.get("iconText", "")}</i>'}


def in_words(value: Any) -> str:
    """Such as "bi bi-star (bootstrap-icons)". Older sites store only the classes, as a string."""
    if not isinstance(value, dict):
        return str(value)
    name = " ".join(str(value[key]) for key in ("iconClass", "iconText") if value.get(key))
    return f"{name} ({value['library']})" if value.get("library") else name
