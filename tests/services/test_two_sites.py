"""Two sites with a web server each, on one database and one worker that has the first's SITE_ID."""

import pytest

from aitools.testing import calls, say
from tests.cluster.editor import Editor

pytestmark = pytest.mark.timeout(900)
SECOND_SITE = """
from cms.api import create_page
from django.contrib.auth.models import User
from django.contrib.sites.models import Site
from aitools.models import ToolRecord

shop = Site.objects.create(pk=2, domain="shop.example", name="Shop")
create_page("Basket", "base.html", "en", site=shop, created_by=User.objects.get(username="admin"))
ToolRecord.objects.filter(name="read_filler").update(sites=[2])
"""


@pytest.fixture(scope="module")
def site(deploy):
    site = deploy()
    site.ports = {1: site.gunicorn(), 2: site.gunicorn(SITE_ID=2)}
    site.celery_worker()
    site.python(SECOND_SITE)
    site.wait_until_ready()
    return site


@pytest.mark.parametrize(
    ("site_id", "own", "other", "filler"),
    [(1, "About us", "Basket", "denied"), (2, "Basket", "About us", "succeeded")],
)
def test_a_run_has_the_pages_and_tools_of_its_site(site, model, site_id, own, other, filler):
    port = site.ports[site_id]
    editor = Editor("editor0", port)
    model.script(calls(("get_resources", {}), ("read_filler", {})), say("Here they are."))
    turn = editor.follow(port, editor.send(port, "List the pages."))
    pages = model.requests[1]["messages"][-2]["content"]
    assert own in pages and other not in pages
    logged = "SELECT site_id, status FROM aitools_call WHERE run_id = %s ORDER BY id"
    assert site.query(logged, turn.id) == [(site_id, "succeeded"), (site_id, filler)]


def test_a_page_is_created_on_the_site_where_it_was_asked_for(site, model):
    port = site.ports[2]
    editor = Editor("editor1", port)
    page = {"title": "Checkout", "content": "<p>Pay here.</p>"}
    model.script(calls(("create_resource", {"resources": [page]})), say("Created."))
    turn = editor.follow(port, editor.send(port, "Add a checkout."))
    editor.decide(port, turn)
    editor.follow(port, turn)
    pages = "SELECT site_id FROM cms_page page JOIN cms_pagecontent ON page_id = page.id"
    assert site.query(f"{pages} WHERE title = 'Checkout'") == [(2,)]
