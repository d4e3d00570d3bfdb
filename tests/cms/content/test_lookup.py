import pytest
from django.contrib.sites.models import Site

from tests.cms.site import version


@pytest.fixture
def read(call):
    def detail(name, **more):
        result = call("get_resource_detail", resources=[name], expect=None, **more).result
        return result["results"][0] if "results" in result else result

    return detail


def test_a_page_is_found_by_id_path_or_title_in_any_case(build, about, read):
    team = build.page("Über Team", parent=about, slug="team")
    names = [team.pk, str(team.pk), f"cms.page:{team.pk}", "ÜBER team", "team", "About-Us/Team"]
    names += ["/en/about-us/team/", "https://example.com/en/about-us/team/?x=1"]
    assert [read(name)["id"] for name in names] == [team.pk] * len(names)


def test_a_page_that_was_never_published_is_found_by_its_future_path(build, about, read):
    build.page("Team", publish=False)
    team = build.page("Team", parent=about, publish=False)
    assert read("/about-us/team/")["id"] == team.pk


def test_a_name_that_fits_several_returns_the_candidates(build, about, read):
    numbered = build.page(str(about.pk))
    assert {each["id"] for each in read(str(about.pk))["candidates"]} == {about.pk, numbered.pk}
    assert read(about.pk)["id"] == about.pk
    build.page("About us", parent=numbered)
    paths = {each["path"] for each in read("about us")["candidates"]}
    assert paths == {"/about-us", f"/{about.pk}/about-us"}


def test_a_title_chooses_its_language_unless_one_is_given(build, about, read):
    build.translation(about, "de", "Über uns")
    assert read("Über uns")["language"] == "de"
    assert read("Über uns", language="en")["title"] == "About us"
    assert read("About us", language="de")["title"] == "Über uns"
    assert read("About us", language="fr")["languages"] == ["de", "en"]
    assert read("About us", language="xx")["languages"] == ["en", "de", "fr"]


def test_an_unknown_page_gets_similar_titles(about, read):
    assert read("About")["similar"] == ["About us"]
    assert "no page" in read("9" * 30)["error"]
    assert "no page" in read("")["error"]


def test_archived_versions_and_other_sites_are_not_found(build, about, read):
    build.edit(about, title="Shelved")
    version(about).archive(build.author)
    assert "no page" in read("Shelved")["error"]
    about.update(site=Site.objects.create(domain="other.example", name="Other"))
    assert "no page" in read(about.pk)["error"]


@pytest.mark.parametrize("text", ["x" * 60_000, "ü" * 60_000, "q\x00z", "ü(", "%", "\\"], ids=len)
def test_odd_names_are_simply_not_found(text, about, read, call):
    assert "no page" in read(text)["error"]
    assert call("get_resources", query=text).result == {"results": []}
    assert call("get_chunks", query=text).result == {"results": []}
