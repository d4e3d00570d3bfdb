from cms.api import add_plugin
from djangocms_link.models import Link

from tests.cms.site import bodies, slot, visit


def links(*addresses):
    return "<p>" + " ".join(f'<a href="{each}">link</a>' for each in addresses) + "</p>"


def test_links_lead_to_the_translated_pages(build, superuser, call):
    shop = build.translation(build.page("Shop"), "de", "Laden")
    soon = build.translation(build.page("Soon"), "de", "Bald", publish=False)
    build.page("Only English")
    stay = ["/en/only-english/", "https://other.example/en/shop/", "/en/gone/", "#top"]
    html = links("/en/shop/?a=1#b", "https://example.com/en/shop", "/en/soon/", *stay)
    page = build.page("News", html, links("/en/shop/"), publish=False)
    for address in ("https://example.com/en/shop/?a=1", "/en/shop/#b", "/en/soon/"):
        add_plugin(slot(page), "LinkPlugin", "en", name="Go", link={"external_link": address})
    texts = [{"block": "content:1", "html": html.replace("link", "Verweis")}]
    call("translate_resource", superuser, resource="News", language="de", title="Neu", texts=texts)

    given, copied = bodies(page, language="de")
    for address in ("/de/laden/?a=1#b", "https://example.com/de/laden/", *stay):
        assert f'href="{address}"' in given
    assert 'href="/de/laden/"' in copied
    assert [each.link for each in Link.objects.filter(language="de").order_by("position")] == [
        {"external_link": "https://example.com/de/laden/?a=1"},
        {"internal_link": f"cms.page:{shop.pk}", "anchor": "#b"},
        {"internal_link": f"cms.page:{soon.pk}"},
    ]
    build.publish(soon, "de")
    build.publish(page, "de")
    assert visit("/de/neu/").partition("<main>")[2].count('href="/de/bald/"') == 2
