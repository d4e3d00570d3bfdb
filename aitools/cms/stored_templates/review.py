"""What can be told of a new source without running it."""

from collections.abc import Mapping

from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.template import TemplateDoesNotExist, TemplateSyntaxError
from django.template.base import Token
from django.template.loader import get_template
from django.utils.translation import gettext as _

from aitools.cms.compat.templates import file_templates, slots_of
from aitools.cms.models import STORED_PREFIX, StoredTemplate
from aitools.cms.stored_templates.branches import dead_references
from aitools.cms.stored_templates.loader import proposed
from aitools.cms.stored_templates.references import ancestry, compiled, parent_of
from aitools.cms.stored_templates.usage import affected_templates

MAX_SOURCE_SIZE = 200_000
# The last one is how the CMS's scan ends on templates that include each other.
_SCAN_ERRORS = (TemplateSyntaxError, TemplateDoesNotExist, ImproperlyConfigured, RecursionError)


def check_name(template: StoredTemplate) -> None:
    """Names and paths must stay unambiguous among all page templates, in any letter case."""
    path = template.path or template.path_for(template.name)
    if path == f"{STORED_PREFIX}.html":
        raise ValidationError(_("The name needs a letter or a digit."))
    others = StoredTemplate.objects.exclude(pk=template.pk).values_list("path", "name")
    taken = {word.casefold() for pair in (*others, *file_templates().items()) for word in pair}
    if taken & {template.name.casefold(), path} or (not template.pk and compiled(path)):
        message = _("There is a template “%s” already. Choose another name.")
        raise ValidationError(message % template.name)


def check_sources(sources: Mapping[str, str]) -> None:
    """Raise ValidationError unless they compile, and so does all that is built on them."""
    with proposed(sources):
        for path, source in sources.items():
            if len(source) > MAX_SOURCE_SIZE:
                message = _("A template can have %d characters. Split it with {%% include %%}.")
                raise ValidationError(message % MAX_SOURCE_SIZE)
            _check_syntax(path)
        for path in sources:
            _check_parents(path)
            for node, reason in dead_references(path):
                raise ValidationError(f"{_place(path, node.token)}: {reason}")
        for path in sorted(affected_templates(sources)):
            try:
                slots_of(path)
            except _SCAN_ERRORS as error:
                looping = isinstance(error, RecursionError)
                reason = _("It would include itself.") if looping else str(error)
                raise ValidationError(f"{path}: {reason}") from error


def readable_slots(path: str) -> list[str]:
    """Empty for a broken template."""
    try:
        return slots_of(path)
    except _SCAN_ERRORS:
        return []


def _check_syntax(path: str) -> None:
    try:
        get_template(path)
    except Exception as error:  # Each tag library chooses what it raises.
        where = _place(path, getattr(error, "token", None))
        raise ValidationError(f"{where}: {str(error)[:500]}") from error


def _place(path: str, token: Token | None) -> str:
    return _("%(path)s, line %(line)d") % {"path": path, "line": token.lineno} if token else path


def _check_parents(path: str) -> None:
    top = ancestry(path)[-1]
    if not compiled(top):
        message = _("%(path)s extends %(parent)s, which does not exist. There are: %(known)s.")
        known = ", ".join(file_templates())
        raise ValidationError(message % {"path": path, "parent": top, "known": known})
    # A file may extend another file of its own name.
    if (parent := parent_of(top)) and parent.startswith(STORED_PREFIX):
        raise ValidationError(_("%s would extend itself.") % parent)
