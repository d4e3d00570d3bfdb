"""Addresses for mails, which are written where no request says the host."""

from typing import Any

from django.conf import settings


def full_url(path: str, site: Any) -> str:
    return f"{'http' if settings.DEBUG else 'https'}://{site.domain}{path}"
