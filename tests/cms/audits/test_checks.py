import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from aitools import ToolContext
from aitools.cms.audits.checks import CHECKS
from aitools.cms.audits.findings import Scope
from tests.cms.components import button, component, landing, post
from tests.cms.site import slot, version, visit


def links(*addresses):
    return "".join(f'<p><a href="{address}">there</a></p>' for address in addresses)


def test_a_typed_address_is_broken_exactly_if_a_visitor_gets_a_404(build, about, blog, audit):
    build.page("Team", parent=about)
    build.page("Soon", publish=False)
    version(build.page("Old"), "published").unpublish(build.author)
    post(build, "Oak", slug="oak")
    post(build, "Ash", slug="ash", publish=False)
    good = ["/en/about-us/", "/about-us", "/en/about-us/team/?a=1#b", "/en/blog/", "/en/blog/oak/"]
    bad = ["/en/gone/", "/gone", "/en/soon/", "/en/old/", "/en/blog/ash/", "/en/blog/a/b/c/d/e/"]
    build.page("Links", links(*good, *bad))

    assert [row["link"] for row in audit("broken_links")] == bad
    assert [visit(path) for path in ("/en/soon/", "/en/old/", "/en/blog/ash/")] == [404] * 3


def test_only_this_sites_addresses_are_judged(build, about, picture, audit):
    outside = ["https://other.test/gone/", "mailto:a@b.test", "tel:1", "#top", "?a=1", "http://["]
    good = ["https://example.com/en/about-us/", "../about-us/", picture("oak.png").url]
    bad = ["//www.example.com/en/gone/", "www.other.test", "/media/gone.pdf", "/media/%2e%2e/x"]
    build.page("Links", links(*outside, *good, *bad, "/en/%00/"))

    assert [row["link"] for row in audit("broken_links")] == [*bad, "/en/%00/"]


def test_link_fields_and_dynamic_links(build, about, picture, audit, hide):
    draft, hidden = build.page("Soon", publish=False), hide(build.page("Secret", publish=False))
    kept, deleted = picture("kept.png"), picture("deleted.png")
    dynamic = '<a data-cms-href="cms.page:{}" href="/en/was-here/">there</a>'
    page = build.page("Links", dynamic.format(about.pk), dynamic.format(9999), publish=False)
    for target in (about, draft, hidden):
        button(slot(page), "Go", {"internal_link": f"cms.page:{target.pk}"})
    for file in (kept, deleted):
        button(slot(page), "Get", {"file_link": file.pk})
    button(slot(page), "Typed", "/en/gone/")
    deleted.delete()

    assert [(row["block"], row["problem"]) for row in audit("broken_links")] == [
        ("content:2", "It points to content that is no longer there."),
        ("content:4", "It points to “Soon”, which is not published."),
        ("content:5", "It points to content that is no longer there."),
        ("content:7", "It points to a file that has been deleted."),
        ("content:8", "Visitors find nothing at /en/gone/."),
    ]


def test_each_picture_without_an_alt_text_is_reported_once(build, picture, audit):
    bare, described, overridden = picture("bare.png"), picture("a.png", "Oak"), picture("b.png")
    picture("unused.png")
    page = build.page("Photos", '<img src="/a.png"><img src="/line.png" alt="">', publish=False)
    for image, alt in [(bare, ""), (bare, ""), (described, ""), (overridden, "Ash")]:
        chosen = {"model": "filer.image", "pk": image.pk}
        component(slot(page), "Image", picture=chosen, attributes={"alt": alt})

    in_text, in_filer = audit("missing_alt_texts")

    assert in_text["src"] == "/a.png"
    assert (in_filer["image"], in_filer["edit_url"]) == (bare.pk, bare.get_admin_change_url())


def test_descriptions_translations_and_drafts(build, about, audit, call):
    team = build.page("Team", parent=about, meta_description="Who we are")
    build.translation(team, "de", "Leute", publish=False)
    build.page("Nur hier", language="de", meta_description=" \n")
    version(build.page("Old"), "published").unpublish(build.author)
    build.edit(about, "<p>New</p>")

    def found(check, **arguments):
        return [(row["title"], row["language"]) for row in audit(check, **arguments)]

    assert found("missing_descriptions") == [
        ("About us", "en"),
        ("Leute", "de"),
        ("Nur hier", "de"),
    ]
    assert found("missing_descriptions", parent="About us", language="de") == [("Leute", "de")]
    assert found("missing_translations", language="de") == [("About us", "de")]
    assert found("missing_translations", language="en") == [("Nur hier", "en")]
    assert found("missing_translations", parent=team.pk) == [("Team", "fr")]
    assert found("pending_drafts") == [("About us", "en"), ("Leute", "de")]
    everything = call("audit_site").result
    assert everything["count"] == len(everything["results"]) == sum(everything["counts"].values())
    assert "no such language" in call("audit_site", language="xx", expect="failed").result["error"]


def test_rows_are_paged_and_leave_out_what_the_user_may_not_see(build, audit, hide):
    addresses = [f"/en/gone-{number}/" for number in range(45)]
    build.page("Links", links(*addresses))
    hide(build.page("Secret", links("/en/gone/"), publish=False))

    assert [row["link"] for row in audit("broken_links")] == addresses
    assert not [row for check in CHECKS for row in audit(check) if row["title"] == "Secret"]


@pytest.mark.parametrize("template", ["tests/page.html", "INHERIT"])
def test_more_pages_take_no_more_queries(build, about, superuser, template):
    def add(number):
        page = landing(build, f"Page {number}", False, parent=about, template=template)
        button(slot(page), "Go", {"internal_link": f"cms.page:{page.pk}"})
        button(slot(page), "Go", f"/en/gone-{number}/")

    def queries():
        with CaptureQueriesContext(connection) as captured:
            for check in CHECKS.values():
                check.count(Scope(ToolContext(user=superuser)))
        return len(captured)

    add(0)
    add(1)
    queries()
    few = queries()
    add(2)
    add(3)

    assert queries() == few
