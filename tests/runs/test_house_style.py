import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from aitools.api import style_guide
from aitools.models import GlossaryTerm, HouseStyle
from aitools.runs.house_style import StyleGuide


def style(language, rules="", **terms):
    made = HouseStyle.objects.create(language=language, rules=rules)
    for term, translation in terms.items():
        made.terms.create(term=term, translation=translation)


def guide(terms):
    return StyleGuide("", [GlossaryTerm(term=a, translation=b) for a, b in terms.items()])


@pytest.mark.parametrize(
    ("source", "translation", "broken"),
    [
        ("Our table.", "Unser Tisch.", []),
        ("Our TABLE.", "Unsere Tafel.", ["table"]),
        ("An oak table", "Ein Eichentisch", []),
        ("A stable tablet", "Ein stabiles Tablet", []),
        ("A coffee\xa0table", "Ein Sofamöbel", []),
        ("A coffee table and a table", "Ein Sofamöbel und eine Tafel", ["table"]),
        ("By Oak & Ash", "Von Eiche & Esche", ["Oak & Ash"]),
        ("By Oak & Ash", "Von Oak &\nAsh", []),
        ("In C++.", "In C.", ["C++"]),
        ("私たちの工房です", "Unser Atelier", ["工房"]),
        ("このtableは", "Diese Tafel", ["table"]),
    ],
)
def test_broken_terms(source, translation, broken):
    terms = {"table": "Tisch", "coffee table": "Sofamöbel", "Oak & Ash": "", "C++": ""}
    found = guide(terms | {"工房": "Werkstatt"}).broken_terms(source, translation)
    assert [term.term for term in found] == broken


@given(st.text(min_size=1), st.text())
def test_a_name_that_is_kept_is_never_broken(name, text):
    assert guide({name: ""}).broken_terms(f"{text} {name}", f"{text} {name}") == []


def test_the_most_specific_language_wins():
    style("de-at", "Austrian.", January="Jänner")
    style("", "Be plain.", Oakly="")
    style("de", "Say Sie.", january="Januar", table="Tisch")
    style("fr", "Say vous.")
    told = style_guide("de-AT").instructions("")
    assert told.startswith("House style:\nBe plain.\nSay Sie.\nAustrian.\n\n")
    assert told.splitlines()[-3:] == [
        '- "Oakly": never translate it',
        '- "January": write "Jänner"',
        '- "table": write "Tisch"',
    ]
    assert "Sie" not in style_guide().instructions("")


def test_of_a_long_glossary_only_the_terms_in_the_text_are_sent():
    long = guide({f"word{n:03}": f"Wort{n:03}" for n in range(200)})
    assert len(long.instructions("On word007 and Wort150").splitlines()) == 3
    assert long.instructions("Nothing") == ""


def test_staff_keep_it_in_the_admin(client, make_user):
    client.force_login(make_user("ann", "aitools.add_housestyle", "aitools.change_housestyle"))
    url = reverse("admin:aitools_housestyle_add")

    def add(language, *terms):
        rows = {f"terms-{n}-term": term for n, term in enumerate(terms)}
        counts = {"terms-TOTAL_FORMS": len(terms), "terms-INITIAL_FORMS": 0}
        return client.post(url, {"language": language, "rules": "Be plain.", **rows, **counts})

    assert "only once" in add("", "Oakly", "oakly").text
    assert add("", "Oakly").status_code == 302
    assert "already a house style" in add("").text
    assert "valid choice" in add("xx").text
    assert [term.term for term in style_guide("fr").terms] == ["Oakly"]
    listed = client.get(reverse("admin:aitools_housestyle_changelist"), {"q": "oakly"})
    assert "All languages" in listed.text

    client.force_login(make_user("bob", "aitools.view_housestyle"))
    page = client.get(
        reverse("admin:aitools_housestyle_change", args=[HouseStyle.objects.get().pk])
    )
    assert "Oakly" in page.text
    assert 'name="terms-0-term"' not in page.text
