"""The example site's content in a benchmark's database, with a scripted model."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from django.test.utils import override_settings

from benchmarks.environment import django_site


@contextmanager
def example_settings(**settings: Any) -> Iterator[Any]:
    """Gives the model's server, on a site that is ready for `load_site`.

    The arguments are keys of AITOOLS.
    """
    with django_site(), TemporaryDirectory() as media:
        from aitools.testing import ScriptedServer
        from demo import settings as demo

        with (
            ScriptedServer() as server,
            override_settings(
                AITOOLS={"PROVIDERS": {"default": server.provider_settings()}, **settings},
                ALLOWED_HOSTS=["testserver"],
                CMS_TEMPLATES=[*demo.CMS_TEMPLATES, ("tests/page.html", "Plain")],
                MEDIA_ROOT=media,
                META_SITE_PROTOCOL=demo.META_SITE_PROTOCOL,
                META_USE_SITES=demo.META_USE_SITES,
            ),
        ):
            yield server
