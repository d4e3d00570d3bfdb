import io

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from tests.cms.site import version


def test_the_page_shows_counts_and_rows_to_those_who_may_chat(client, editor, make_user, build):
    page = build.page("<b>Oak</b>", '<a href="/en/gone/">there</a>')
    url, count_url = (reverse(f"admin:aitools_cms_sitehealth_{n}") for n in ("changelist", "count"))
    client.force_login(editor)

    html = client.get(url, {"check": "broken_links", "offset": "x"}).text

    assert "&lt;b&gt;Oak&lt;/b&gt; (English)" in html
    assert "Visitors find nothing at /en/gone/." in html
    assert f"/preview/{version(page, 'published').object_id}/" in html
    assert url in client.get(reverse("admin:index")).text
    assert client.get(count_url, {"check": "missing_translations"}).text == "2"
    assert client.get(count_url, {"check": "other"}).status_code == 404
    assert "There is no page" in client.get(url, {"parent": "Nowhere\x00"}).text
    client.force_login(make_user("stranger"))
    assert [client.get(each).status_code for each in (url, count_url)] == [403, 403]


def test_the_command_prints_or_mails_the_report(editor, about, make_user, mailoutbox):
    def run(*arguments):
        call_command("aitools_audit", *arguments, stdout=(out := io.StringIO()))
        return out.getvalue()

    printed = run("--user=editor", "--rows=1")

    assert "Missing descriptions: 1\n- About us (English): No description" in printed
    assert "… and 1 more" in printed
    assert run("--user=editor", "--rows=1", "--mail", "a@example.com") == ""
    assert mailoutbox[0].to == ["a@example.com"]
    assert printed == f"{mailoutbox[0].subject}\n\n{mailoutbox[0].body}\n"
    make_user("stranger")
    for arguments, error in [
        (["--user=stranger"], "may not use"),
        (["--user=editor", "--mail"], "not a mail address"),
        (["--user=editor", "--check=other"], "broken_links"),
        (["--user=editor", "--site=99"], "no such site"),
    ]:
        with pytest.raises(CommandError, match=error):
            run(*arguments)
