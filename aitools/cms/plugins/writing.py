"""Applies steps to a draft, records them, and takes them back."""

from typing import Any

from cms.models import CMSPlugin
from django.utils.translation import gettext as _
from django.utils.translation import override

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.content import history, rights
from aitools.cms.content.documents import Document
from aitools.cms.content.edits import finish_undo
from aitools.cms.plugins import steps
from aitools.cms.plugins.descriptions import describe
from aitools.cms.plugins.places import Place, subtree


def write_step(step: steps.Step, *, opened_draft: bool) -> str | None:
    """Apply a step that was made for a draft, and record it. Returns the plugin's new address."""
    plugin, inverse = _apply(step)
    draft = step.document.reload()
    addresses = {each.pk: address for address, each in draft.plugins.items()}
    inverse = {
        key: addresses[value.pk] if isinstance(value, CMSPlugin) else value
        for key, value in {**inverse, "block": plugin}.items()
    }
    undo = {"version": 1, "kind": "plugin", "language": draft.language, "inverse": inverse}
    undo |= {"opened_draft": opened_draft, "relies_on": _relied_on(draft, inverse)}
    step.context.record(step.as_change(publish=draft.publish_call, undo_data=undo))
    return inverse["block"]


def undo_step(change: Change, context: ToolContext) -> None:
    kept = change.undo_data
    document = Document.lock(change.target, kept["language"])
    draft = document.open_draft(context)
    if _relied_on(draft, kept["inverse"]) != kept["relies_on"]:
        raise Conflict(
            _("%s: the plugin or its surroundings have been changed since.") % draft.label
        )
    try:
        step = _inverse_step(draft, kept["inverse"], context)
    except Denied:
        raise
    except ToolError as error:
        raise Conflict(f"{draft.label}: {error}") from error
    _apply(step)
    context.record(step.as_change(**finish_undo(change, document, context)))


def _apply(step: steps.Step) -> tuple[CMSPlugin | None, dict[str, Any]]:
    for placeholder in step.touched:
        rights.require_source(placeholder, step.context)
    applied = step.apply()
    history.log_version(step.document, step.context, step.title)
    return applied


def _inverse_step(draft: Document, inverse: dict[str, Any], context: ToolContext) -> steps.Step:
    if inverse["step"] == "restore":
        return steps.Restore(Place.find(draft, inverse), inverse, context)
    plugin = draft.plugins[inverse["block"]]
    if inverse["step"] == "move":
        return steps.Move(plugin, Place.find(draft, inverse), context)
    if inverse["step"] == "alter":
        return steps.Alter(draft, plugin, inverse["values"], context)
    return steps.Remove(draft, plugin, context)


def _relied_on(draft: Document, inverse: dict[str, Any]) -> list[Any]:
    """What must be as it was for the inverse to hit the right plugin and lose nobody's work."""
    plugin = draft.plugins.get(inverse["block"])
    whole = subtree(draft, plugin) if plugin and inverse["step"] == "remove" else [plugin]
    neighbours = [draft.plugins.get(inverse.get(key, "")) for key in ("inside", "before")]
    # In one language, because the undo may be asked for in another.
    with override("en"):
        contents = [each and describe(each) for each in whole]
    return [*contents, *(each and each.plugin_type for each in neighbours)]
