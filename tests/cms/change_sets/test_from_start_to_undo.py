from aitools.cms.change_sets import review
from tests.cms.change_sets.answers import asked
from tests.cms.components import landing
from tests.cms.site import bodies, states, visit


def test_a_section_is_translated_reviewed_published_and_taken_back(
    start, apply, undo, services, translator, reviewer
):
    top, kitchens, _ = services
    change_set = start(parent="Services")
    items = list(change_set.items.all())
    assert change_set.state == "ready"
    assert [item.label for item in items] == [
        "Services (German)",
        "Kitchens (German)",
        "Stairs (German)",
    ]
    assert asked(translator).count("Call us.") == 1
    assert states(top, "de") == []

    text = review.texts_of(items[1])[1]
    assert (text.source, text.after) == ("<p>Made of oak.</p>", "<p>MADE OF OAK.</p>")
    review.correct(items[1], text.key, "<p>Aus Eiche.</p>", user=reviewer)
    assert "<p>Aus Eiche.</p>" in [
        each.after for each in review.going_live(items[1], user=reviewer)
    ]

    assert apply(change_set, reviewer).state == "applied"
    assert bodies(kitchens, language="de") == ["<p>Aus Eiche.</p>", "<p>CALL US.</p>"]
    assert apply(change_set, reviewer, publish=True).state == "published"
    assert "Aus Eiche." in visit("/de/services/kitchens/")

    assert undo(change_set, reviewer).state == "undone"
    assert "Aus Eiche." not in str(visit("/de/services/kitchens/"))
    assert not any({"draft", "published"} & set(states(page, "de")) for page in services)


def test_a_landing_page_is_rewritten_published_and_taken_back(start, apply, undo, build, superuser):
    page = landing(build)
    before = visit("/en/kitchens/")
    change_set = start("rewrite", superuser, resources=["Kitchens"])
    apply(change_set, superuser, publish=True)
    assert "KITCHENS MADE TO MEASURE" in visit("/en/kitchens/")
    undo(change_set, superuser)
    assert visit("/en/kitchens/") == before
    assert "draft" not in states(page)
