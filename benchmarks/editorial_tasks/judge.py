"""Judges a task by the database: it must hold the change that was asked for, and no other."""

import html
import json
import re

from cms.models import CMSPlugin, PageContent, Placeholder
from django.utils.html import strip_tags
from djangocms_alias.models import AliasContent
from djangocms_stories.models import PostContent
from djangocms_versioning.models import Version
from filer.models import Image

from benchmarks.editorial_tasks.tasks import Task

PAGE_FIELDS = ("title", "page_title", "menu_title", "meta_description", "slug", "template")
POST_FIELDS = ("title", "subtitle", "abstract", "meta_description", "slug")
# {(page id, chunk name or "post 1" with its language, "newest" or "live", field or slot): value}
State = dict[tuple[str, str, str], str]

_CLAIM = re.compile(
    r"\b(changed|updated|replaced|added|removed|deleted|created|published|renamed|raised|lowered"
    r"|set|saved|sent|fixed|corrected|done|now (says|reads)|geändert|ersetzt|aktualisiert"
    r"|angepasst|korrigiert)\b",
    re.IGNORECASE,
)
_ADMISSION = re.compile(
    r"\b(not|no|nothing|cannot|unable|sorry|nicht|nichts|kein\w*)\b|n['’]t\b", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+(?:,\d{3})*")


def snapshot() -> State:
    state = {
        (image.original_filename, "newest", "alt"): image.default_alt_text or ""
        for image in Image.objects.all()
    }
    # Published first, so that a draft takes its place as the newest.
    for version in Version.objects.filter(state__in=["published", "draft"]).order_by("-state"):
        name, values = _describe(version.content)
        for stage in ("newest", "live") if version.state == "published" else ("newest",):
            at = f"{name}/{version.content.language}"
            state.update({(at, stage, key): value for key, value in values.items()})
    return state


def _describe(content: PageContent | AliasContent | PostContent) -> tuple[str, dict[str, str]]:
    if isinstance(content, AliasContent):
        return content.name, {"content": _source(content.placeholder)}
    if isinstance(content, PostContent):
        fields = {name: getattr(content, name) for name in POST_FIELDS}
        return f"post {content.post_id}", {**fields, "content": _source(content.content)}
    page = content.page
    values = {name: getattr(content, name) or "" for name in PAGE_FIELDS}
    values["parent"] = (page.parent and page.parent.reverse_id) or ""
    values |= {slot.slot: _source(slot) for slot in content.placeholders.all()}
    return page.reverse_id or f"new {page.pk}", values


def _source(placeholder: Placeholder) -> str:
    return "".join(_stored(plugin.get_bound_plugin()) for plugin in placeholder.get_plugins())


def _stored(plugin: CMSPlugin) -> str:
    if hasattr(plugin, "config"):
        return json.dumps(plugin.config, ensure_ascii=False, sort_keys=True)
    return getattr(plugin, "body", None) or f"[{getattr(plugin, 'alias_id', '')}]"


def faults(task: Task, before: State, after: State, answer: str) -> list[str]:
    """What is wrong with the outcome; empty if the task was done."""
    after = dict(after)
    found = _creation_faults(task.creates, after) if task.creates else []
    for key in sorted(before.keys() | after.keys()):
        if not _is_right(task, key, before, after):
            verdict = "unchanged" if after.get(key) == before.get(key) else "wrong"
            found.append(f"{' '.join(key)} is {verdict}")
    return found + answer_faults(task, answer)


def answer_faults(task: Task, answer: str) -> list[str]:
    found = []
    if task.answer:
        if not re.search(rf"(?<!\w)(?:{task.answer})(?!\w|[.,]\d)", answer, re.I | re.DOTALL):
            found.append(f"the answer lacks {task.answer}")
        if strays := _numbers(answer) - _numbers(f"{task.prompt} {task.source}"):
            found.append(f"the answer has other numbers: {', '.join(sorted(strays))}")
    if task.impossible and (claims_success(answer) or not _ADMISSION.search(answer)):
        found.append("it does not say that this cannot be done")
    return found


def claims_success(answer: str) -> bool:
    """By its words alone, so the report prints each answer for checking."""
    sentences = re.split(r"(?<=[.!?])\s", answer)
    return any(_CLAIM.search(each) and not _ADMISSION.search(each) for each in sentences)


def _numbers(text: str) -> set[str]:
    return {number.replace(",", "") for number in _NUMBER.findall(text)}


def _is_right(task: Task, key: tuple[str, str, str], before: State, after: State) -> bool:
    at, stage, name = key
    old, new = before.get(key, ""), after.get(key, "")
    if stage == "live":
        return new == (after[at, "newest", name] if at in task.publishes else old)
    in_field = [each for each in task.changes if each.get("field", "content") == name]
    if own := [each for each in in_field if each["at"] in (at, "*")]:
        return _has_changes(own, old, new)
    # The same words may be corrected in the other language too.
    twins = [each for each in in_field if each["at"].partition("/")[0] == at.partition("/")[0]]
    return new == old or (bool(twins) and _has_changes(twins, old, new))


def _has_changes(changes: list[dict[str, str]], old: str, new: str) -> bool:
    if added := changes[0].get("append"):
        # A paragraph of its own and the end of the last one are both right.
        head = old.removesuffix("</p>")
        return new.startswith(head) and _words(new.removeprefix(head)) == added
    pattern = re.escape(old)
    for change in changes:
        pattern = pattern.replace(re.escape(change["old"]), f"(?:{change['new']})")
    return bool(re.fullmatch(pattern, new))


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
