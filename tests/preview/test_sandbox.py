"""What is taken out of a drawing. tests/browser/test_preview.py asks Chromium the same."""

import pytest

from aitools.preview.sandbox import sandboxed
from aitools.preview.subjects import Drawing

ADDED = [
    '<img src="https://new.example/a.png">',
    '<img src="//new.example/a.png">',
    '<img src="/\\new.example/a.png">',
    '<img src="/\t/new.example/a.png">',
    '<img src="http://testserver.new.example/a.png">',
    '<img srcset="/own.png 1x, https://new.example/a.png 2x">',
    '<img srcset="data:image/png;base64,AA// 1x,//new.example/a.png 2x">',
    '<video poster="https://new.example/a.png"></video>',
    '<p style="background: url(https://new.example/a.png)">',
    '<style>@import "https://new.example/a.css";</style>',
    '<link rel="preconnect" href="https://new.example">',
    '<meta http-equiv="refresh" content="0; url=https://new.example/">',
    '<svg><image href="https://new.example/a.png"/></svg>',
    '<iframe srcdoc="<img src=https://new.example/a.png>"></iframe>',
    '<script src="https://new.example/a.js">fetch("https://new.example/")</script>',
    '<a href="https://new.example/">More</a>',
]


@pytest.fixture
def serve(rf):
    def serve(html, unchanged=""):
        drawing = Drawing(f"<html><head></head><body>{html}</body></html>", lambda: unchanged)
        return sandboxed(drawing, rf.get("/"))

    return serve


@pytest.mark.parametrize("html", ADDED)
def test_an_added_outside_address_is_removed(serve, html):
    response = serve(html)
    assert "new.example" not in response.content.decode()
    assert "new.example" not in response["Content-Security-Policy"]


@pytest.mark.parametrize(
    "html",
    [
        '<img src="/media/a.png">',
        '<img src="http://testserver/media/a.png">',
        '<img src="data:image/png;base64,AA//AA==">',
        '<link rel="stylesheet" href="https://fonts.example/a.css">',
        "<p>Tom &amp; &lt;Co&gt;</p>",
    ],
)
def test_own_and_earlier_addresses_stay(serve, html):
    response = serve(html, '<link href="https://fonts.example/a.css">')
    assert html in response.content.decode()
    assert response["Content-Security-Policy"].startswith("sandbox allow-same-origin; default-src")
