"""Looks up what a template names, in all of its branches. A trial only reaches some of them."""

from collections.abc import Iterator
from typing import Any

from cms.utils.i18n import get_language_list
from django.conf import settings
from django.template import Node
from django.template.defaulttags import URLNode
from django.templatetags.static import StaticNode
from django.urls import NoReverseMatch, reverse
from django.utils import translation
from django.utils.translation import gettext as _

from aitools.cms.stored_templates.references import compiled, included_by, literal, nodes_of


def dead_references(path: str) -> Iterator[tuple[Node, str]]:
    """Each tag that fails for whoever reaches it, with the reason. None of them is run."""
    for node in nodes_of(path):
        if reason := _missing_template(node) or _missing_address(node) or _missing_file(node):
            yield node, reason


def _missing_template(node: Node) -> str:
    names = included_by(node)
    for name in names:
        if not compiled(name):
            return _("The template %s is missing or broken.") % name
        inner = (each for child in nodes_of(name) for each in included_by(child))
        names += [each for each in dict.fromkeys(inner) if each not in names]
    return ""


def _missing_address(node: Node) -> str:
    # With `as`, the tag gives empty text in place of an error.
    if not isinstance(node, URLNode) or node.asvar or not (name := literal(node.view_name)):
        return ""
    args = [literal(each) for each in node.args]
    kwargs = {key: literal(each) for key, each in node.kwargs.items()}
    # An apphook has addresses only in the languages of its page.
    for language in get_language_list(getattr(settings, "SITE_ID", None)):
        with translation.override(language):
            if _may_reverse(name, args, kwargs):
                return ""
    return _("No address has this name and these arguments (NoReverseMatch).")


def _may_reverse(name: str, args: list[Any], kwargs: dict[str, Any]) -> bool:
    """None stands for a variable. With one among the arguments, only the name can be judged."""
    has_variables = None in (*args, *kwargs.values())
    try:
        reverse(name) if has_variables else reverse(name, args=args, kwargs=kwargs)
    except NoReverseMatch as error:
        # Django lists patterns only if it knows the name. Without any, it takes no arguments.
        return has_variables and "pattern(s) tried" in str(error)
    except ValueError:
        return False
    return True


def _missing_file(node: Node) -> str:
    if isinstance(node, StaticNode) and (name := literal(node.path)):
        try:
            node.handle_simple(name)
        except ValueError:  # A storage with a manifest knows its files.
            return _("The static file %s is missing.") % name
    return ""
