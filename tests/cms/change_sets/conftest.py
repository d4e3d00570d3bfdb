import pytest
from cms.models import ACCESS_PAGE, Page

from aitools.cms.api import apply_change_set, start_change_set, undo_change_set
from tests.cms.change_sets.answers import answering
from tests.cms.content.test_rights import grant
from tests.cms.site import CREATE, EDIT, PUBLISH


@pytest.fixture
def translator(model):
    model.respond_with(answering())
    return model


@pytest.fixture
def reviewer(make_user):
    return make_user("rita", "aitools.use_chat", *EDIT, *CREATE, *PUBLISH, email="rita@example.com")


@pytest.fixture
def hide(settings, build):
    """hide(page, but=user, others=[...]) lets the others see and change all pages but this one."""

    def hide_page(page, but, others):
        settings.CMS_PERMISSION = True
        for user in (but, *others):
            for each in Page.objects.exclude(pk=None if user == but else page.pk):
                rights = {"can_change": True, "can_add": True, "can_publish": True}
                grant(user, each, ACCESS_PAGE, can_view=each == page, **rights)

    return hide_page


@pytest.fixture
def start(editor, translator):
    """start("rewrite", resources=[...]) returns the set once its items are planned."""

    def start_set(task="translate", user=editor, **arguments):
        defaults = {"translate": {"language": "de"}, "rewrite": {"instruction": "Louder."}}
        return start_change_set(user=user, task=task, **{**defaults.get(task, {}), **arguments})

    return start_set


@pytest.fixture
def apply(editor, committing):
    def apply_set(change_set, user=editor, **options):
        with committing():
            return apply_change_set(change_set.pk, user=user, **options)

    return apply_set


@pytest.fixture
def undo(editor, committing):
    def undo_set(change_set, user=editor):
        with committing():
            return undo_change_set(change_set.pk, user=user)

    return undo_set


@pytest.fixture
def services(build):
    """A section of three pages."""
    top = build.page("Services", "<p>What we do.</p>", "<p>Call us.</p>")
    kitchens = build.page("Kitchens", "<p>Made of oak.</p>", "<p>Call us.</p>", parent=top)
    stairs = build.page("Stairs", "<p>Made of ash.</p>", "<p>Call us.</p>", parent=top)
    return top.reload(), kitchens.reload(), stairs.reload()
