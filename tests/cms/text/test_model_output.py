import pytest

from aitools.cms.text.model_output import as_html


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("One\n\nTwo & three", "<p>One</p><p>Two &amp; three</p>"),
        ("1. Mai: 5 * 3 * 2 <your name>", "<p>1. Mai: 5 * 3 * 2 &lt;your name&gt;</p>"),
        ("- signed, #1 [sic] (really)", "<p>- signed, #1 [sic] (really)</p>"),
        ("## Hi\n- a\n- b", "<h2>Hi</h2><ul><li>a</li><li>b</li></ul>"),
        ("**Hi** [you](/en/)", '<p><strong>Hi</strong> <a href="/en/">you</a></p>'),
        ("<p>**Hi**</p>", "<p>**Hi**</p>"),
        ("```html\n<p>Hi</p>\n```", "<p>Hi</p>"),
        ("<html><head><title>T</title></head><body><p>Hi</p></body></html>", "<p>Hi</p>"),
        ("Hi <b>you</b>\n\nTwo", "<p>Hi <b>you</b></p><p>Two</p>"),
    ],
)
def test_what_a_model_gives_for_html(given, expected):
    assert as_html(given).replace("\n", "") == expected
