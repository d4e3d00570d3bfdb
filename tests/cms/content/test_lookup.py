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
    assert call("get_chunks", query=text).result["results"] == []


def detail(call, name, **more):
    return call("get_resource_detail", resources=[name], expect=None, **more).result


@pytest.mark.parametrize("name", ["the About us page", "“About us”", "About us (English)"])
def test_words_around_a_title_are_ignored(name, about, call):
    assert detail(call, name)["results"][0]["id"] == about.pk


def test_a_title_with_those_words_wins(build, call):
    build.page("Landing")
    page = build.page("The landing page", slug="other")
    assert detail(call, "the landing page")["results"][0]["id"] == page.pk


@pytest.mark.parametrize("name", ["home", "Homepage", "the home page"])
def test_the_home_page_is_found_whatever_its_title(name, about, call):
    about.set_as_homepage()
    assert detail(call, name)["results"][0]["id"] == about.pk


def test_a_typo_gets_the_nearest_title_first(build, about, call):
    build.page("Abbey")
    assert detail(call, "Abuot us")["similar"][0] == "About us"


def test_a_chunk_is_found_as_a_page_names_it_and_cannot_be_moved(build, about, call):
    build.place(build.chunk("Hours", "Nine"), about)
    name = detail(call, "About us")["results"][0]["blocks"][1]["fields"]["alias"]
    call("edit_chunk", name=name, find="Nine", replace="Ten")
    assert detail(call, "hours")["results"][0]["kind"] == "chunk"
    assert (
        "is a chunk"
        in call("move_resource", resource="hours", top_level=True, expect="failed").result["error"]
    )


@pytest.mark.parametrize("language", ["de", "DE", "de-AT", "German", "deutsch"])
def test_a_language_is_given_by_code_or_name(language, build, about, call):
    build.translation(about, "de", "Über uns")
    assert detail(call, about.pk, language=language)["results"][0]["title"] == "Über uns"
