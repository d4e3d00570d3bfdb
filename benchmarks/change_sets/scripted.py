"""An empty site with a scripted translator."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth import get_user_model
from django.test.utils import override_settings

from benchmarks.environment import django_site


@contextmanager
def scripted_site(**settings: Any) -> Iterator[tuple[Any, Any]]:
    """Gives the model's server and a superuser. The arguments are keys of AITOOLS."""
    with django_site():
        from aitools.testing import ScriptedServer
        from tests.cms.change_sets.answers import answering

        with ScriptedServer() as model:
            model.respond_with(answering())
            providers = {"default": model.provider_settings()}
            with override_settings(AITOOLS={"PROVIDERS": providers, **settings}):
                yield model, get_user_model().objects.create_superuser("editor")
