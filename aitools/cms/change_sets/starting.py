"""The ways to begin a change set: the tool, and the function that calls it."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from aitools import Change, Conflict, Denied, ToolContext, ToolError, api
from aitools.cms.audits.checks import CHECKS
from aitools.cms.change_sets import access, progress, selection
from aitools.cms.change_sets.item_plan import ItemPlan
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.tasks import work_on
from aitools.cms.change_sets.tasks.base import Skip
from aitools.cms.content import lookup
from aitools.cms.content.blocks import digest
from aitools.cms.content.documents import language_name
from aitools.cms.tool_base import BOOLEAN, NAME, STRING, ContentTool, allows_any, list_of, schema
from aitools.conf import get_settings
from aitools.models import Call
from aitools.toolkit import may_chat, require_quota, resolve_reference

SAMPLE_SIZE = 12
"""The items that are read to estimate the tokens of all."""
CHARACTERS_PER_TOKEN = 4
TOKENS_PER_REQUEST, TOKENS_PER_TEXT, TOKENS_PER_PICTURE = 80, 15, 1000
Task = ChangeSet.Task


class StartChangeSet(ContentTool):
    name = progress.START_TOOL
    description = gettext_lazy(
        "Translates, rewrites or describes many pages, or writes alt texts, for someone to review."
    )
    prompt = (
        "For many pages at once, such as a section or the site: translate them or update their "
        "translations, rewrite them by an instruction, or write descriptions or alt texts. Give "
        'resources, a parent (with all below it; "/" is the site) or an audit\'s check. Do not '
        "read the pages. It works in the background and changes nothing: give the user its url."
    )
    parameters = schema(
        "task",
        task={"type": "string", "enum": Task.values},
        instruction={"type": "string", "maxLength": 4000},
        language=STRING,
        resources=list_of(NAME),
        parent=NAME,
        check={"type": "string", "enum": list(CHECKS)},
        overwrite={**BOOLEAN, "description": "Also replace what people wrote. Only if asked."},
    )
    groups = ("Edit content",)
    # The runner may work in this thread, and must hold no transaction while the model answers.
    atomic = False
    is_backstage = True
    activity_label = gettext_lazy("Starting a change set…")
    done_label = gettext_lazy("Started a change set")

    def has_permission(self, user: Any) -> bool:
        may_change = allows_any(user, "change") or user.has_perm("filer.change_image")
        return may_chat(user) and may_change

    def may_see(self, target: str, context: ToolContext) -> bool:
        if isinstance(row := resolve_reference(target), ChangeSet):
            return access.visible_sets(context.user).filter(pk=row.pk).exists()
        return super().may_see(target, context)

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        return _Proposal.of(arguments, context).card()

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        proposal = _Proposal.of(arguments, context)
        change_set = proposal.change_set
        with transaction.atomic():
            change_set.save()
            ChangeItem.objects.bulk_create(proposal.items, batch_size=500)
        url = change_set.get_absolute_url()
        context.record(proposal.card(target=change_set, url=url, undo_data={"version": 1}))
        progress.launch(change_set)
        return {"id": change_set.pk, "url": url, "documents": len(proposal.items)}

    @transaction.atomic
    def undo(self, changes: list[Change], context: ToolContext) -> None:
        if not (found := resolve_reference(changes[0].target)):
            raise Conflict(_("There is no such change set."))
        change_set = access.locked(found.pk)
        if change_set.items.filter(is_written=True).exists():
            raise Conflict(_("This change set has been applied. Undo it on its own page."))
        change_set.state = ChangeSet.State.UNDONE
        change_set.save(update_fields=["state"])
        context.record(Change(label=str(change_set), target=change_set, note=_("Discarded.")))


@dataclass
class _Proposal:
    change_set: ChangeSet
    items: list[ChangeItem]
    tokens: int

    @classmethod
    def of(cls, arguments: dict[str, Any], context: ToolContext) -> "_Proposal":
        instruction, language = arguments.get("instruction", "").strip(), arguments.get("language")
        if arguments["task"] == Task.REWRITE and not instruction:
            raise ToolError(_("Give the instruction by which to rewrite."))
        _require_room(context.user)
        is_one = language and language != lookup.ALL_LANGUAGES
        change_set = ChangeSet(
            task=arguments["task"],
            instruction=instruction,
            language=lookup.get_language(language, context) if is_one else "",
            site_id=context.site_id,
            locale=context.locale,
            asker=context.user,
            agent=context.agent,
        )
        items = selection.select(change_set, arguments, context)
        return cls(change_set, items, _count_tokens(items, context))

    def card(self, **more: Any) -> Change:
        change_set, count = self.change_set, len(self.items)
        if change_set.task == Task.ALT_TEXT:
            size = ngettext("%d picture", "%d pictures", count) % count
        else:
            size = ngettext("%d document", "%d documents", count) % count
        languages = ", ".join(sorted({language_name(item.language) for item in self.items}))
        lines = [
            f"{change_set.get_task_display()}: {size} ({languages})",
            change_set.instruction,
            _("About %s tokens") % f"{self.tokens:,}",
        ]
        if any(item.overwrite for item in self.items) and change_set.task != Task.REWRITE:
            lines.append(_("It also replaces what people have written."))
        return Change(
            label=_("New change set"),
            after="\n".join(filter(None, lines)),
            note=_("Nothing changes until someone has reviewed it."),
            basis=digest([(item.kind, item.owner_id, item.language) for item in self.items]),
            **more,
        )


def _require_room(user: Any) -> None:
    at_work = ChangeSet.objects.filter(asker=user, state=ChangeSet.State.PLANNING)
    if at_work.count() >= get_settings().MAX_CHANGE_SETS_PER_USER:
        raise ToolError(_("Too many of your change sets are at work. Wait for one, or stop it."))
    try:
        require_quota(user)
    except api.Refused as refusal:
        raise ToolError(refusal) from None


def _count_tokens(items: list[ChangeItem], context: ToolContext) -> int:
    """To two digits. Raises Denied if the user may change none of a few items."""
    sample = items[:: -(-len(items) // SAMPLE_SIZE)]
    tokens, denials = 0.0, []
    for item in sample:
        try:
            plan = ItemPlan(work_on(item, context))
        except Denied as denial:
            denials.append(denial)
            continue
        except (Skip, ToolError):
            continue
        if text := " ".join(each[0].question for each in plan.questions.values()):
            sent = plan.prompt + api.style_guide(item.language).instructions(text) + text
            answered = 160 if item.change_set.task in (Task.DESCRIBE, Task.ALT_TEXT) else len(text)
            tokens += (len(sent) + answered) / CHARACTERS_PER_TOKEN + TOKENS_PER_REQUEST
            tokens += len(plan.questions) * TOKENS_PER_TEXT + len(plan.images) * TOKENS_PER_PICTURE
    if len(denials) == len(items):
        raise denials[0]
    return int(float(f"{tokens * len(items) / len(sample):.2g}"))


def estimate(arguments: dict[str, Any], context: ToolContext) -> str:
    """On one line, what the tool's card would say, or why the set could not start."""
    try:
        return " · ".join(_Proposal.of(arguments, context).card().after.splitlines())
    except ToolError as error:
        return str(error)


def start(*, user: Any, task: str, site_id: int | None = None, **arguments: Any) -> ChangeSet:
    """Call the tool, with its arguments. Raises Refused."""
    given = {name: value for name, value in arguments.items() if value not in ("", None, (), [])}
    call = api.call_tool(StartChangeSet.name, {"task": task, **given}, user=user, site_id=site_id)
    if call.status != Call.Status.SUCCEEDED:
        details = (f"{name}: {value}" for name, value in call.result.items() if name != "error")
        raise api.Refused(" ".join([call.result["error"], *details]))
    return ChangeSet.objects.get(pk=call.result["id"])
