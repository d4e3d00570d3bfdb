"""Which templates a template extends or includes. A name held in a variable cannot be followed."""

import re
from collections.abc import Iterable
from typing import Any

from django.template import Node, Template, TemplateDoesNotExist, TemplateSyntaxError
from django.template.base import FilterExpression
from django.template.loader import get_template
from django.template.loader_tags import BlockNode, ExtendsNode, IncludeNode


def compiled(path: str) -> Template | None:
    """None if it is missing or broken."""
    try:
        return getattr(get_template(path), "template", None)
    except (TemplateDoesNotExist, TemplateSyntaxError):
        return None


def nodes_of(path: str, kind: Any = Node) -> list[Any]:
    """From all branches, in the order of the source."""
    template = compiled(path)
    return template.nodelist.get_nodes_by_type(kind) if template else []


def literal(expression: Any) -> Any:
    """The text or number that a tag's argument spells out, or None if only rendering can tell."""
    if not isinstance(expression, FilterExpression) or expression.filters:
        return None
    return str(expression.var) if isinstance(expression.var, str) else expression.var.literal


def parent_of(path: str) -> str | None:
    return next((literal(node.parent_name) for node in nodes_of(path, ExtendsNode)), None)


def included_by(node: Node) -> list[str]:
    """The template that an include names, or a tag of the CMS's menus."""
    if isinstance(node, IncludeNode):
        return [name] if isinstance(name := literal(node.template), str) else []
    if type(node).__module__ == "menus.templatetags.menu_tags" and node.token:
        return re.findall(r"""\s["']([^"']+\.html)["'](?!\|)""", node.token.contents)
    return []


def named_in(path: str) -> list[str]:
    included = (name for node in nodes_of(path) for name in included_by(node))
    return list(dict.fromkeys(filter(None, [parent_of(path), *included])))


def ancestry(path: str) -> list[str]:
    """The template, its parent, and so on up."""
    chain = [path]
    while (parent := parent_of(chain[-1])) and parent not in chain:
        chain.append(parent)
    return chain


def blocks_of(path: str) -> list[str]:
    """The blocks that a template which extends this one can fill."""
    names = (node.name for each in reversed(ancestry(path)) for node in nodes_of(each, BlockNode))
    return list(dict.fromkeys(names))


def stray_blocks(path: str) -> list[str]:
    """Its outermost blocks that no parent has. Django leaves them out without a word."""
    parent = parent_of(path)
    if not parent or nodes_of(ancestry(path)[-1], ExtendsNode):
        return []
    [extends] = nodes_of(path, ExtendsNode)
    outermost = (node for node in extends.nodelist if type(node) is BlockNode)
    known = blocks_of(parent)
    return [node.name for node in outermost if node.name not in known]


def built_on(paths: Iterable[str], candidates: Iterable[str]) -> set[str]:
    """The candidates that are one of the paths or lead to one, however indirectly."""
    candidates = set(candidates)
    named: dict[str, list[str]] = {}
    waiting = list(candidates)
    while waiting:
        if (path := waiting.pop()) not in named:
            named[path] = named_in(path)
            waiting += named[path]
    found = set(paths)
    while more := {path for path in named.keys() - found if found.intersection(named[path])}:
        found |= more
    return found & candidates
