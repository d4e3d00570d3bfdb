"""The prompts and fields that come ready. What staff have changed or deleted stays so."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop

from aitools.field_help.hooks import register_ready_fields
from aitools.models import FieldPrompt, HelpedField, SyncMark

WRITE_TITLE = gettext_noop("Write the title from the page")
WRITE_DESCRIPTION = gettext_noop("Write the description from the page")
WRITE_ABSTRACT = gettext_noop("Write the abstract from the page")
DESCRIBE_PICTURE = gettext_noop("Describe the picture")
SHORTEN = gettext_noop("Shorten")
FIX_SPELLING = gettext_noop("Fix spelling")
TRANSLATE = gettext_noop("Translate")

_Task = FieldPrompt.Task
_PROMPTS = {
    WRITE_TITLE: (_Task.PAGE, "Write a plain title for this page, of at most 60 characters."),
    WRITE_DESCRIPTION: (
        _Task.PAGE,
        "Write what a search engine should show for this page: one or two sentences, of at most "
        "155 characters. Use only facts from the page.",
    ),
    WRITE_ABSTRACT: (_Task.PAGE, "Sum this up in two or three sentences. Use only its own facts."),
    DESCRIBE_PICTURE: (
        _Task.PICTURE,
        "Say what the picture shows to someone who cannot see it, in one sentence of at most 125 "
        "characters. Do not begin with words such as 'A picture of'.",
    ),
    SHORTEN: (_Task.REWRITE, "Make the text clearly shorter. Keep its meaning and its tone."),
    FIX_SPELLING: (_Task.REWRITE, "Correct spelling, grammar and punctuation, and nothing else."),
    TRANSLATE: (_Task.TRANSLATE, "Translate the text. Add nothing and leave nothing out."),
}


def add_ready_records(using: str) -> None:
    marks, prompts = SyncMark.objects.using(using), FieldPrompt.objects.using(using)

    def is_new(key: str) -> bool:
        return marks.get_or_create(key=key)[1]

    with transaction.atomic(using=using):
        for title, (task, instruction) in _PROMPTS.items():
            if is_new(f"prompt:{title}"):
                defaults = {"task": task, "instruction": instruction}
                prompts.get_or_create(title=title, defaults=defaults)
        answers: list[tuple[Any, Any]] = register_ready_fields.send(None)
        for field in (each for _, given in answers for each in given):
            if is_new(f"field:{field.model}.{field.name}"):
                record, created = HelpedField.objects.using(using).get_or_create(
                    model=field.model, name=field.name, defaults={"enabled": False}
                )
                if created:
                    record.prompts.set(prompts.filter(title__in=field.prompts))
