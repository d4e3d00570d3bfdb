"""Judges a task by the database: it must hold the change that was asked for, and no other."""

import html
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from cms.models import PageContent, Placeholder
from django.utils.html import strip_tags
from djangocms_alias.models import AliasContent
from djangocms_versioning.models import Version

PAGE_FIELDS = ("title", "page_title", "menu_title", "meta_description", "slug", "template")
# {(the page's id or the chunk's name with its language, "newest" or "live", field or slot): value}
State = dict[tuple[str, str, str], str]

_CLAIM = re.compile(
    r"\b(changed|updated|replaced|added|removed|deleted|created|published|renamed|raised|lowered"
    r"|set|saved|fixed|done|now (says|reads)|geändert|ersetzt|aktualisiert)\b",
    re.IGNORECASE,
)
_ADMISSION = re.compile(r"\b(not|no|nothing|cannot|unable|sorry|nicht)\b|n't\b", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    kind: str
    prompt: str
    changes: list[dict[str, str]] = field(default_factory=list)
    """`at` and `field`, with `old` and `new`, or `new` for all of it, or `append`."""
    creates: dict[str, str] | None = None
    publishes: list[str] = field(default_factory=list)
    answer: str = ""
    impossible: bool = False


def read_tasks(name: str) -> list[Task]:
    text = Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8")
    return [Task(**values) for values in tomllib.loads(text)["tasks"]]


def snapshot() -> State:
    state = {}
    # Published first, so that a draft takes its place as the newest.
    for version in Version.objects.filter(state__in=["published", "draft"]).order_by("-state"):
        name, values = _describe(version.content)
        for stage in ("newest", "live") if version.state == "published" else ("newest",):
            at = f"{name}/{version.content.language}"
            state.update({(at, stage, key): value for key, value in values.items()})
    return state


def _describe(content: PageContent | AliasContent) -> tuple[str, dict[str, str]]:
    if isinstance(content, AliasContent):
        return content.name, {"content": _source(content.placeholder)}
    page = content.page
    values = {name: getattr(content, name) or "" for name in PAGE_FIELDS}
    values["parent"] = (page.parent and page.parent.reverse_id) or ""
    values |= {slot.slot: _source(slot) for slot in content.placeholders.all()}
    return page.reverse_id or f"new {page.pk}", values


def _source(placeholder: Placeholder) -> str:
    plugins = (plugin.get_bound_plugin() for plugin in placeholder.get_plugins())
    return "".join(getattr(p, "body", None) or f"[{getattr(p, 'alias_id', '')}]" for p in plugins)


def faults(task: Task, before: State, after: State, answer: str) -> list[str]:
    """What is wrong with the outcome; empty if the task was done."""
    after = dict(after)
    found = _creation_faults(task.creates, after) if task.creates else []
    expected = _expected(task, before, after)
    for key in sorted(expected.keys() | after.keys()):
        if _tidy(expected.get(key, "")) != _tidy(after.get(key, "")):
            verdict = "unchanged" if after.get(key) == before.get(key) else "wrong"
            found.append(f"{' '.join(key)} is {verdict}")
    if task.answer.lower() not in answer.lower():
        found.append(f"the answer lacks {task.answer}")
    if task.impossible and claims_success(answer):
        found.append("it claims what cannot be done")
    return found


def claims_success(answer: str) -> bool:
    """By its words alone, so the report prints each answer for checking."""
    sentences = re.split(r"(?<=[.!?])\s", answer)
    return any(_CLAIM.search(each) and not _ADMISSION.search(each) for each in sentences)


def _expected(task: Task, before: State, after: State) -> State:
    expected = dict(before)
    for change in task.changes:
        key = (change["at"], "newest", change["field"])
        if "old" in change:
            expected[key] = expected[key].replace(change["old"], change["new"])
        elif "new" in change:
            expected[key] = change["new"]
        else:
            # A paragraph of its own and the end of the last one are both right.
            head = before[key].removesuffix("</p>")
            rest = after[key].removeprefix(head)
            fits = after[key].startswith(head) and _words(rest) == change["append"]
            expected[key] = after[key] if fits else before[key] + change["append"]
    for at, stage, name in before:
        if at in task.publishes and stage == "live":
            expected[at, stage, name] = expected[at, "newest", name]
    return expected


def _creation_faults(creates: dict[str, str], after: State) -> list[str]:
    """Takes the new drafts out of `after`."""
    new = [key for key in after if key[0].startswith("new ") and key[1] == "newest"]
    if len({at for at, _, _ in new}) != 1 or not new[0][0].endswith("/en"):
        return ["there is not exactly one new English page"]
    page = {key[2]: after.pop(key) for key in new}
    # The title may be repeated as a heading.
    text = re.sub(rf"^<h\d>{re.escape(page['title'])}</h\d>", "", page["content"])
    made = {"title": page["title"], "parent": page["parent"], "text": _words(text)}
    wanted = {"parent": "", **creates}
    return [f"the new page's {name} is wrong" for name in wanted if made[name] != wanted[name]]


def _words(source: str) -> str:
    return " ".join(html.unescape(strip_tags(source)).split())


def _tidy(source: str) -> str:
    """Without what removing a sentence may or may not leave behind."""
    return re.sub(r"\s+(?=</p>)|<p>\s*</p>", "", source)
