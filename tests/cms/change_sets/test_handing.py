from datetime import timedelta

import pytest
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from filer.models import Image

from aitools import api
from aitools.cms.api import hand_over_change_set
from aitools.cms.change_sets import handing, review
from aitools.cms.change_sets.models import ChangeSet
from aitools.cms.change_sets.schedule import publish_due
from aitools.mcp_server.service import Service
from aitools.models import Agent, Handover, ToolRecord
from aitools.models.tokens import AccessToken
from aitools.toolkit import Envelope
from tests.attachments.samples import photo
from tests.cms.site import bodies, states
from tests.handovers.site import Person, require_second_person

TOMORROW = timezone.now() + timedelta(days=1)


@pytest.fixture
def rewrite(start, about):
    return start("rewrite", resources=["About us"])


def come_due():
    ChangeSet.objects.update(publish_at=timezone.now())
    return publish_due()[0]


def test_the_colleague_is_told_and_applies_it(rewrite, editor, reviewer, apply, committing):
    with committing():
        handover = hand_over_change_set(rewrite.pk, user=editor, to=reviewer, note="Too loud?")
    assert (mail.outbox[0].to, handover.title) == ([reviewer.email], str(rewrite))
    assert mail.outbox[0].body.endswith(f"https://example.com{handover.get_absolute_url()}")
    assert Person(reviewer).news()["text"] == f"editor asked for a review: {rewrite}"
    apply(rewrite, user=editor)
    assert Handover.objects.get().is_waiting
    apply(rewrite, user=reviewer, publish=True)
    assert Person(editor).news()["text"] == f"rita approved it: {rewrite}"


def test_it_goes_from_its_asker_to_someone_who_sees_it(
    rewrite, about, editor, reviewer, superuser, hide
):
    with pytest.raises(api.Refused, match="Only the user who asked"):
        hand_over_change_set(rewrite.pk, user=reviewer, to=superuser)
    with pytest.raises(api.Refused, match="Choose a colleague"):
        hand_over_change_set(rewrite.pk, user=editor, to=editor)
    hide(about, but=editor, others=[reviewer])
    with pytest.raises(api.Refused, match="may see nothing"):
        hand_over_change_set(rewrite.pk, user=editor, to=reviewer)
    assert ChangeSet.objects.get().reviewer is None


def test_a_second_colleague_takes_the_place_of_the_first(rewrite, editor, reviewer, superuser):
    for colleague in reviewer, superuser:
        hand_over_change_set(rewrite.pk, user=editor, to=colleague)
    found = Handover.objects.order_by("pk").values_list("reviewer", "state")
    assert list(found) == [(reviewer.pk, "withdrawn"), (superuser.pk, "waiting")]


def test_under_the_rule_the_asker_gets_no_further_than_drafts(rewrite, about, apply, call):
    require_second_person()
    for options in {"publish": True}, {"at": TOMORROW}:
        with pytest.raises(api.Refused, match="second person"):
            apply(rewrite, **options)
    assert states(about) == ["published"]
    apply(rewrite)
    denied = call("publish_change_set", change_set=rewrite.pk, expect="denied")
    assert "second person" in denied.result["error"]
    assert states(about) == ["published", "draft"]


def test_an_mcp_client_of_the_asker_does_not_get_round_the_rule(start, apply, about, superuser):
    change_set = apply(start("rewrite", user=superuser, resources=["About us"]), superuser)
    ToolRecord.objects.filter(name="publish_change_set").update(is_default=True, skip_approval=True)
    require_second_person()
    token = AccessToken(name="Laptop", user=superuser, agent=Agent.objects.create(name="Outside"))
    asked = Service(token, site_id=1).call_tool("publish_change_set", {"change_set": change_set.pk})
    assert asked.value["status"] == "waiting", asked.value
    assert states(about) == ["published", "draft"]


def test_what_the_asker_scheduled_before_the_rule_does_not_go_live(rewrite, about, apply):
    apply(rewrite, at=TOMORROW)
    require_second_person()
    assert "second person" in come_due().notice
    assert states(about) == ["published", "draft"]


def test_the_reviewer_corrects_and_schedules_it_and_its_undo_needs_two_again(
    rewrite, about, editor, reviewer, apply, undo
):
    require_second_person()
    before, item = bodies(about, "published"), rewrite.items.get()
    review.correct(item, item.texts[-1]["key"], "<p>In my own words.</p>", user=reviewer)
    apply(rewrite, user=reviewer, at=TOMORROW)
    assert come_due().state == "published"
    for user in editor, reviewer:
        with pytest.raises(api.Refused, match="second person"):
            undo(rewrite, user=user)
    assert bodies(about, "published") == ["<p>In my own words.</p>"]

    handover = handing.hand_over_its_undo(rewrite, Envelope(asker=reviewer, reviewer=editor))
    assert not Person(editor).press(handover, "approve")
    assert (bodies(about, "published"), ChangeSet.objects.get().state) == (before, "undone")


def test_starting_a_set_needs_nobody(start, about):
    require_second_person()
    assert start("rewrite", resources=["About us"]).state == "ready"


def test_alt_texts_are_live_when_applied_so_the_asker_cannot_apply_them(
    start, superuser, make_user, apply, call, model, configure
):
    configure(PROVIDERS={"default": {**model.provider_settings(), "IMAGES": True}})
    Image(original_filename="table.jpg", file=SimpleUploadedFile("table.jpg", photo())).save()
    require_second_person()
    change_set = start("alt_text", user=superuser, resources=["table.jpg"])
    with pytest.raises(api.Refused, match="second person"):
        apply(change_set, user=superuser)
    call("apply_change_item", item=change_set.items.get().pk, user=superuser, expect="denied")
    assert not Image.objects.get().default_alt_text
    apply(change_set, user=make_user("other", is_superuser=True))
    assert Image.objects.get().default_alt_text
