"""What each task asks of the model, and how its answers are written."""

from django.utils.module_loading import import_string

from aitools import ToolContext
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.tasks.base import Work

# By name, because a site without django-filer cannot import the one for pictures.
_TASKS: dict[str, str] = {
    ChangeSet.Task.TRANSLATE: "translate.Translate",
    ChangeSet.Task.REWRITE: "editing.Rewrite",
    ChangeSet.Task.DESCRIBE: "editing.Describe",
    ChangeSet.Task.ALT_TEXT: "alt_text.AltText",
}


def task_of(change_set: ChangeSet) -> type[Work]:
    return import_string(f"{__name__}.{_TASKS[change_set.task]}")


def work_on(item: ChangeItem, context: ToolContext) -> Work:
    return task_of(item.change_set)(item, context)
