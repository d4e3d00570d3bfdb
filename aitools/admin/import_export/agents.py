import re
import unicodedata
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from aitools.admin.attached_tools import attachment_errors
from aitools.admin.import_export.access_columns import Grants, Sites
from aitools.admin.import_export.base_resource import (
    Column,
    KnownProblems,
    Origin,
    Part,
    RowImport,
    SetupResource,
    name_in,
)
from aitools.admin.import_export.cells import (
    Fraction,
    Mark,
    Names,
    Structure,
    Switch,
    Text,
    Whole,
    Word,
    describe,
    quoted,
    shape,
)
from aitools.admin.import_export.formats import NUMBER
from aitools.admin.import_export.groups import check_description, group_from_json, tools_named
from aitools.calls.rules import is_well_formed
from aitools.calls.setup_problems import agent_problems, argument_errors
from aitools.conf import get_settings
from aitools.models import Agent, Attachment, ToolRecord

TEXT = {"type": "string"}
SWITCH = {"type": "boolean"}
OBJECT = {"type": "object"}
OPTIONS = {"prompt": TEXT, "rules": OBJECT, "always_ask": SWITCH, "as_context": SWITCH}
# How spreadsheets and people label the row that sums up a table.
_SUMMARY_ROW = re.compile(
    r"((grand |sub|sous-)?totale?s?|totaux|totaal|sums?|(gesamt|zwischen)?summe|somme|suma"
    r"|(ins)?gesamt|(gesamt)?ergebnis|count|anzahl|average|mittelwert|durchschnitt|moyenne)"
    r"( (général|general|agents))?[\W\d]*"
)


def _list_of(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": item}


def _name_or(**properties: Any) -> Names:
    return Names(shape("name", name=TEXT, **properties) | {"type": ["string", "object"]})


def _by_name(items: list[Any]) -> dict[str, Any]:
    """Each item's object, or None for a bare name, which leaves an attachment as it is."""
    named = {}
    for item in items:
        name = item if isinstance(item, str) else item["name"]
        if name in named:
            raise ValueError(_("%s is there twice.") % quoted(name))
        named[name] = None if isinstance(item, str) else item
    return named


def _options(attachment: Attachment) -> dict[str, Any]:
    return {name: value for name in OPTIONS if (value := getattr(attachment, name))}


def _is_known_to_be_broken(job: RowImport) -> bool:
    """Then rules and examples that do not fit are taken as they are, with a warning."""
    # An export that predates these two columns has all the others, and cannot tell.
    lacking = job.resource.fields.keys() - job.row.keys() - {"grants"}
    return bool(job.known_problems) or lacking == {"origin", "known_problems"}


class AttachedTools(Part):
    def read(self, record: Agent, user: Any) -> list[dict[str, Any]]:
        attachments = record.attachments.filter(tool__isnull=False).select_related("tool")
        return [{"name": str(a.tool), **_options(a)} for a in sorted(attachments, key=str)]

    def write(self, record: Agent, value: list[Any], job: RowImport) -> None:
        items = _by_name(value)
        tools = tools_named(items)
        attached = record.attachments.filter(tool__isnull=False)
        attached.exclude(tool__in=tools.values()).delete()
        for name, item in items.items():
            attachment, _created = record.attachments.get_or_create(tool=tools[name])
            if item is None:
                continue
            wanted = Attachment(**{option: item[option] for option in OPTIONS if option in item})
            if _options(wanted) != _options(attachment):
                wanted.pk, wanted.agent, wanted.tool = attachment.pk, record, tools[name]
                errors = attachment_errors(wanted, job.user)
                well_formed = all(map(is_well_formed, wanted.rules.values()))
                if errors and not (well_formed and _is_known_to_be_broken(job)):
                    raise ValueError(f"{name}, {describe(errors)}")
                wanted.save()


class AttachedGroups(Part):
    def read(self, record: Agent, user: Any) -> list[dict[str, Any]]:
        attachments = record.attachments.select_related("group")
        return [
            {"name": a.group.name, "description": a.group.description, **_options(a)}
            for a in sorted(attachments, key=str)
            if a.group
        ]

    def check(self, value: list[Any], job: RowImport) -> None:
        for item in filter(None, _by_name(value).values()):
            check_description(item, job)

    def write(self, record: Agent, value: list[Any], job: RowImport) -> None:
        items = _by_name(value)
        record.attachments.filter(group__isnull=False).exclude(group__name__in=items).delete()
        for name, item in items.items():
            group = group_from_json(item or {"name": name}, job)
            options = {"always_ask": item.get("always_ask", False)} if item else {}
            record.attachments.update_or_create(group=group, defaults=options)


class Rows(Part):
    """The agent's examples, starters or test prompts, in their order."""

    def __init__(self, item: dict[str, Any]) -> None:
        super().__init__(Structure(_list_of(item)))
        self.keys = list(item["properties"])

    def read(self, record: Agent, user: Any) -> list[dict[str, Any]]:
        return list(getattr(record, self.column_name).values(*self.keys))

    def write(self, record: Agent, value: list[dict[str, Any]], job: RowImport) -> None:
        manager = getattr(record, self.column_name)
        rows = [manager.model(agent=record, **item) for item in value]
        for row in rows:
            row.full_clean()
        manager.all().delete()
        manager.bulk_create(rows)


class Examples(Rows):
    def write(self, record: Agent, value: list[dict[str, Any]], job: RowImport) -> None:
        stored = [call for item in self.read(record, job.user) for call in item["calls"]]
        calls = [call for item in value for call in item.get("calls", ()) if call not in stored]
        # An example of a tool that is not here does no harm: it is left out, with a warning.
        tools = ToolRecord.objects.in_bulk({call["tool"] for call in calls}, field_name="name")
        for call in () if _is_known_to_be_broken(job) else calls:
            if errors := argument_errors(tools.get(call["tool"]), call["arguments"], job.user):
                raise ValueError(f"{call['tool']}, {describe(errors)}")
        super().write(record, value, job)


CALL = shape("tool", "arguments", "result", tool=TEXT, arguments=OBJECT, result={})
PROMPT_TEST = shape(
    "prompt",
    prompt=TEXT,
    expected_calls=_list_of(shape("tool", tool=TEXT, arguments=OBJECT)),
    expected_outcome=TEXT,
    expected_text=TEXT,
)


class AgentResource(SetupResource):
    name = Column(Word())
    enabled = Column(Switch())
    description = Column(Text())
    prompt = Column(Text())
    provider = Column(Word())
    model = Column(Word())
    temperature = Column(Fraction())
    top_p = Column(Fraction())
    max_tokens = Column(Whole())
    reasoning_effort = Column(Word())
    max_steps = Column(Whole())
    tools = AttachedTools(_name_or(**OPTIONS))
    groups = AttachedGroups(_name_or(description=TEXT, tools=_list_of(TEXT), always_ask=SWITCH))
    examples = Examples(
        shape("question", "answer", question=TEXT, calls=_list_of(CALL), answer=TEXT)
    )
    starters = Rows(shape("title", "text", title=TEXT, text=TEXT))
    tests = Rows(PROMPT_TEST)
    sites = Sites()
    grants = Grants("use_agent", "view_agent", "change_agent")
    origin = Origin()
    known_problems = KnownProblems()

    class Meta:
        model = Agent

    def record_for(self, row: dict[str, Any]) -> Agent:
        record = super().record_for(row)
        others = [cell for column, cell in row.items() if column not in (NUMBER, "name")]
        # A footnote below a table looks like this.
        if record.pk is None and others and all(cell is Mark.BLANK for cell in others):
            message = _("There is no agent %s. To add one, fill in more than its name.")
            raise ValidationError({"name": message % quoted(row["name"])})
        is_bare = not any(name_in(row, column) for column in ("prompt", "tools", "origin"))
        if record.pk is None and is_bare and _SUMMARY_ROW.fullmatch(_loosely(name_in(row))):
            message = _(
                "%s looks like a row of sums. Remove it, or give it a prompt if it is a new agent."
            )
            raise ValidationError({"name": message % quoted(row["name"])})
        return record

    def problems_of(self, record: Agent) -> list[str]:
        return agent_problems(record)

    def match_records(self, rows: list[dict[str, Any]]) -> dict[str, Agent]:
        records = super().match_records(rows)
        # A file that has both spellings means both.
        self.others = {_loosely(name): name for name in records.keys() - self.first_rows.keys()}
        return records

    def record_errors(self, record: Agent, changed: set[str], job: RowImport) -> dict[str, str]:
        if record.pk is None and (twin := self.others.get(_loosely(record.name))):
            return {"name": _("There is %s already. Spell it exactly so.") % quoted(twin)}
        if "provider" in changed and record.provider not in ("", *get_settings().PROVIDERS):
            return {"provider": _("Settings have no provider %s.") % quoted(record.provider)}
        return {}


def _loosely(name: str) -> str:
    """Names that differ only in case, spaces or the encoding of an accent look like one."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
