import pytest

from aitools import Change
from aitools.chat.review import Proposal, Review
from aitools.models import Call

DRAFT, LIVE, UNSAID = (Change(label="", after="new", live=live) for live in (False, True, None))
REMARK = Change(label="", note="Skipped.")


@pytest.mark.parametrize(
    ("previews", "live", "partly"),
    [
        ([[DRAFT, REMARK], [DRAFT]], False, False),
        ([[LIVE, REMARK]], True, False),
        ([[DRAFT], [LIVE]], None, True),
        ([[DRAFT], [UNSAID]], None, False),
        ([[DRAFT], [REMARK]], None, False),
        ([[DRAFT], []], None, False),
    ],
)
def test_the_card_promises_a_draft_only_if_all_of_it_goes_to_one(previews, live, partly):
    calls = [Call(preview=[change.as_json() for change in changes]) for changes in previews]
    review = Review([Proposal(call) for call in calls])
    assert (review.live, review.is_partly_live) == (live, partly)
