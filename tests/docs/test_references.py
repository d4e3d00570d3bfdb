"""The reference pages say what the code does."""

import re

from django.contrib.auth.models import Permission

from docs.generate import DOCS, generated_pages


def test_the_generated_tables_are_up_to_date():
    for page, text in generated_pages().items():
        assert page.read_text("utf-8") == text, "Run `make docs`."


def test_every_permission_is_in_the_reference(db):
    page = (DOCS / "reference/permissions.md").read_text("utf-8")
    named = set(re.findall(r"`(?:aitools\w*\.)?(\w+)`", page))
    # `…_quota` stands for all four.
    for model in re.findall(r"`…_(\w+)`", page):
        named |= {f"{action}_{model}" for action in ("view", "add", "change", "delete")}
    ours = Permission.objects.filter(content_type__app_label__startswith="aitools")
    # guardian's tables have permissions that nothing asks for.
    ours = ours.exclude(content_type__model__endswith="grant")
    assert set(ours.values_list("codename", flat=True)) - named == set()
