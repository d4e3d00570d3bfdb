"""The page that switches between before and after, and the frames inside it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _

from aitools.exceptions import Denied, Refused, ToolError
from aitools.preview.sandbox import sandboxed
from aitools.preview.subjects import Drawing, Side

logger = logging.getLogger("aitools")


@dataclass(frozen=True)
class PagePreview:
    """One entry in the viewer's list of pages."""

    label: str
    draw: Callable[[Side], Drawing]
    """It checks the user's rights. A ToolError or Refused is shown in place of the page."""


def preview_response(request: HttpRequest, pages: Sequence[PagePreview]) -> HttpResponse:
    """The viewer, or with `side` in the query one of its frames. `page` is a place in the list."""
    by_number = {str(number): page for number, page in enumerate(pages)}
    chosen, side = request.GET.get("page", "0"), request.GET.get("side")
    if chosen not in by_number:
        return notice_response(request, _("This no longer exists."), 404)
    if side:
        return _frame(request, by_number[chosen], "before" if side == "before" else "after")
    return _page("viewer", {"pages": by_number, "chosen": chosen})


def notice_response(request: HttpRequest, text: str, status: int = 200) -> HttpResponse:
    """A sentence in place of the viewer, or of a frame."""
    return _page("notice" if "side" in request.GET else "viewer", {"notice": text}, status)


def _frame(request: HttpRequest, page: PagePreview, side: Side) -> HttpResponse:
    try:
        response = sandboxed(page.draw(side), request)
    except (ToolError, Refused) as error:
        return notice_response(request, str(error), 403 if isinstance(error, Denied) else 200)
    except Exception as error:
        logger.exception("Could not show a change on its page")
        # Only the kind of error: its text could hold a secret.
        text = _("The page could not be drawn: %s.") % type(error).__name__
        return notice_response(request, text, 500)
    add_never_cache_headers(response)
    return response


def _page(name: str, context: dict[str, object], status: int = 200) -> HttpResponse:
    html = render_to_string(f"aitools/preview/{name}.html", context)
    headers = {"X-Frame-Options": "SAMEORIGIN"}
    response = HttpResponse(html, status=status, headers=headers)
    add_never_cache_headers(response)
    return response
