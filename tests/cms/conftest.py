from functools import partial

import pytest

from aitools import api
from aitools.models import ToolRecord
from aitools.testing import calls, say
from tests.cms.components import make_blog, remove_blog
from tests.cms.site import CREATE, EDIT, PUBLISH, Builder


@pytest.fixture
def build(make_user):
    """Makes pages and chunks by hand, as a colleague of the user under test."""
    return Builder(make_user("colleague", is_superuser=True))


@pytest.fixture
def editor(make_user):
    return make_user("editor", "aitools.use_chat", *EDIT, *CREATE, *PUBLISH)


@pytest.fixture
def about(build):
    return build.page("About us", "<h1>About us</h1><p>We are 12&nbsp;people.</p>")


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    """`with committing():` runs what waits for the commit, which a test never reaches."""
    return partial(django_capture_on_commit_callbacks, execute=True)


@pytest.fixture
def call(editor, committing):
    """call("edit_resource", resource=...) goes the whole path of a call, as the editor."""

    def call_tool(tool, /, user=editor, expect="succeeded", **arguments):
        with committing():
            made = api.call_tool(tool, arguments, user=user)
        assert expect in (None, made.status), made.result
        return made

    return call_tool


@pytest.fixture
def take_back(editor, committing):
    """take_back(call) undoes it, and returns the reason if that is refused."""

    def undo(made, user=editor):
        with committing():
            undone = api.undo(made, user=user)
        return None if undone.status == "succeeded" else undone.result["error"]

    return undo


@pytest.fixture
def propose(editor, model):
    """propose((tool, arguments), ...) leaves these calls of one step waiting on a card."""

    def ask(*steps):
        ToolRecord.objects.filter(name__in=[name for name, _ in steps]).update(is_default=True)
        model.script(calls(*steps), say("Done."))
        run = api.ask("Please.", user=editor)
        assert run.status == "waiting", [each.result for each in run.calls.all()]
        return run

    return ask


@pytest.fixture
def approve(editor, committing):
    """approve(run) returns the run's calls once they have run."""

    def decide(run):
        with committing():
            api.decide(run, user=editor, approve=True)
        return list(run.calls.order_by("pk"))

    return decide


@pytest.fixture
def set_config(db):
    def change(tool, **config):
        assert ToolRecord.objects.filter(name=tool).update(config=config)

    return change


@pytest.fixture
def blog(build):
    yield make_blog(build)
    remove_blog()
