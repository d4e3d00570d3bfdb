"""What can be told of a new source without running it."""

from collections.abc import Mapping

from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.template import TemplateDoesNotExist, TemplateSyntaxError
from django.template.loader import get_template
from django.utils.translation import gettext as _

from aitools.cms.models import STORED_PREFIX, StoredTemplate
from aitools.cms.stored_templates.integration import file_templates, slots_of
from aitools.cms.stored_templates.loader import proposed
from aitools.cms.stored_templates.references import (
    ancestry,
    blocks_of,
    compiled,
    parent_of,
    stray_blocks,
)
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
        for path in sorted(affected_templates(sources)):
            try:
                slots_of(path)
            except _SCAN_ERRORS as error:
                looping = isinstance(error, RecursionError)
                reason = _("It would include itself.") if looping else error
                raise ValidationError(f"{path}: {reason}") from error


def readable_slots(path: str) -> list[str]:
    """Empty for a broken template."""
    try:
        return slots_of(path)
    except _SCAN_ERRORS:
        return []


def vanishing_slots(path: str, source: str) -> list[str]:
    """Slots that this template, or one built on it, has now and would not have with the source."""
    before = {each: readable_slots(each) for each in affected_templates([path])}
    with proposed({path: source}):
        lost = [set(slots) - set(readable_slots(each)) for each, slots in before.items()]
    return sorted(set().union(*lost))


def vanishing_warning(slots: list[str]) -> str:
    message = _("These slots vanish, and their plugins are hidden but kept: %s.")
    return message % ", ".join(slots) if slots else ""


def stray_warning(path: str, sources: Mapping[str, str]) -> str:
    with proposed(sources):
        stray, known = stray_blocks(path), blocks_of(parent_of(path) or path)
    message = _("These blocks never show: %(stray)s. The template that it extends has: %(known)s.")
    return message % {"stray": ", ".join(stray), "known": ", ".join(known)} if stray else ""


def _check_syntax(path: str) -> None:
    try:
        get_template(path)
    except Exception as error:  # Each tag library chooses what it raises.
        token = getattr(error, "token", None)
        where = (
            _("%(path)s, line %(line)d") % {"path": path, "line": token.lineno} if token else path
        )
        raise ValidationError(f"{where}: {str(error)[:500]}") from error


def _check_parents(path: str) -> None:
    top = ancestry(path)[-1]
    if not compiled(top):
        message = _("%(path)s extends %(parent)s, which does not exist. There are: %(known)s.")
        known = ", ".join(file_templates())
        raise ValidationError(message % {"path": path, "parent": top, "known": known})
    # A file may extend another file of its own name.
    if (parent := parent_of(top)) and parent.startswith(STORED_PREFIX):
        raise ValidationError(_("%s would extend itself.") % parent)
