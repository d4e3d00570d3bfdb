"""Which templates a template extends or includes. A name held in a variable cannot be followed."""

from collections.abc import Iterable
from typing import Any

from django.template import Template, TemplateDoesNotExist, TemplateSyntaxError
from django.template.loader import get_template
from django.template.loader_tags import BlockNode, ExtendsNode, IncludeNode


def compiled(path: str) -> Template | None:
    """None if it is missing or broken."""
    try:
        return getattr(get_template(path), "template", None)
    except (TemplateDoesNotExist, TemplateSyntaxError):
        return None


def _nodes(path: str, kind: type) -> list[Any]:
    template = compiled(path)
    return template.nodelist.get_nodes_by_type(kind) if template else []


def _literals(expressions: Iterable[Any]) -> list[str]:
    return [str(item.var) for item in expressions if isinstance(item.var, str) and not item.filters]


def parent_of(path: str) -> str | None:
    return next(iter(_literals(node.parent_name for node in _nodes(path, ExtendsNode))), None)


def named_in(path: str) -> list[str]:
    nodes = _nodes(path, ExtendsNode | IncludeNode)  # type: ignore[arg-type]
    return _literals(n.parent_name if isinstance(n, ExtendsNode) else n.template for n in nodes)


def ancestry(path: str) -> list[str]:
    """The template, its parent, and so on up."""
    chain = [path]
    while (parent := parent_of(chain[-1])) and parent not in chain:
        chain.append(parent)
    return chain


def blocks_of(path: str) -> list[str]:
    """The blocks that a template which extends this one can fill."""
    names = (node.name for each in reversed(ancestry(path)) for node in _nodes(each, BlockNode))
    return list(dict.fromkeys(names))


def stray_blocks(path: str) -> list[str]:
    """Its outermost blocks that no parent has. Django leaves them out without a word."""
    parent = parent_of(path)
    if not parent or _nodes(ancestry(path)[-1], ExtendsNode):
        return []
    outermost = (node for node in _nodes(path, ExtendsNode)[0].nodelist if type(node) is BlockNode)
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
