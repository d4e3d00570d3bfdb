import lxml.html
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from aitools.testing import registered
from tests.admin.sample_tools import Greet, RenameGroup, Shelf


def url(name, *args):
    return reverse(f"admin:aitools_{name}", args=args)


def html_of(response):
    assert response.status_code == 200
    return lxml.html.fromstring(response.content.decode())


def text_of(response, element="content"):
    return " ".join(html_of(response).get_element_by_id(element).text_content().split())


def form_data(response):
    """What a browser would post from the page's last form, line ends included."""
    form = html_of(response).xpath("//*[@id='content']//form[@method='post']")[-1]
    for unused in form.xpath(".//fieldset[@disabled]"):
        unused.drop_tree()
    for area in form.xpath(".//textarea"):
        area.text = (area.text or "").removeprefix("\n")
    data = {}
    for name, value in form.form_values():
        data.setdefault(name, []).append(value.replace("\n", "\r\n"))
    return data


def submit(client, address, changes=None):
    """Open a page, change some fields (None unticks one) and post its form."""
    data = form_data(client.get(address)) | (changes or {})
    return client.post(address, {name: value for name, value in data.items() if value is not None})


def errors_of(response):
    found = html_of(response).xpath("//*[contains(@class, 'errorlist')]/li")
    return " ".join(item.text_content() for item in found)


def queries_of(client, address):
    client.get(address)
    with CaptureQueriesContext(connection) as queries:
        assert client.get(address).status_code == 200
    return len(queries)


@pytest.fixture
def root(client, superuser):
    client.force_login(superuser)
    return client


@pytest.fixture
def log_in(client, make_user):
    def as_staff(*permissions, name="staff"):
        user = make_user(name, *permissions)
        client.force_login(user)
        return user

    return as_staff


@pytest.fixture
def greet(db):
    with registered(Greet) as record:
        yield record


@pytest.fixture
def rename_group(db):
    with registered(RenameGroup) as record:
        yield record


@pytest.fixture
def shelf(db):
    with registered(Shelf, config={"table": "books"}) as record:
        yield record
