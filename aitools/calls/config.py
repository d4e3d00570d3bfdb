"""Whether a record's config can work. Forms, imports and the access check all ask here."""

from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.tools.base import Tool
from aitools.tools.schemas import field_errors


def config_errors(tool_class: type[Tool], config: dict[str, Any]) -> dict[str, str]:
    """Messages by the dotted path of the option, or by NON_FIELD_ERRORS."""
    schema = tool_class.get_config_schema(config)
    options = schema.get("properties", {})
    defaults = {name: spec["default"] for name, spec in options.items() if "default" in spec}
    values = {name: value for name, value in (defaults | config).items() if name != "clear_cache"}
    errors = field_errors(schema, values) if options else {}
    if not isinstance(config.get("clear_cache", True), bool):
        errors["clear_cache"] = _("This must be true or false.")
    for name, spec in options.items():
        secret = values.get(name)
        if spec.get("format") == "secret" and secret and str(secret) not in get_settings().SECRETS:
            errors[name] = _("Settings allow no secret of this name.")
    if errors:
        return {path or NON_FIELD_ERRORS: message for path, message in errors.items()}
    try:
        tool_class(config).clean_config()
    except ValidationError as error:
        by_field = ValidationError(error.update_error_dict({})).message_dict
        return {name: " ".join(messages) for name, messages in by_field.items()}
    return {}
