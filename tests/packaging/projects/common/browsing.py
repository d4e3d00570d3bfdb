"""Uses the admin and the widget's views over HTTP, with the default runner's threads."""

import re
import time
from contextlib import contextmanager

from django.contrib.auth.models import Permission
from django.test import Client, override_settings

from aitools.models import Run
from aitools.testing import ScriptedServer


@contextmanager
def scripted_model():
    with ScriptedServer() as model:
        providers = {"default": model.provider_settings()}
        with override_settings(AITOOLS={"PROVIDERS": providers}):
            yield model
    assert not model.violations, model.violations


def grant(user, *codenames):
    user.user_permissions.add(*Permission.objects.filter(codename__in=codenames))
    return user


class Browser:
    def __init__(self, user, site):
        self.client = Client(enforce_csrf_checks=True, headers={"host": "localhost"})
        self.client.force_login(user)
        self.site = site
        self.home = self.get("").text

    def get(self, path, /, **query):
        return self._checked(path, self.client.get(self.site + path, query))

    def post(self, path, **data):
        data["csrfmiddlewaretoken"] = self.client.cookies["csrftoken"].value
        return self._checked(path, self.client.post(self.site + path, data, follow=True))

    def _checked(self, path, response):
        assert response.status_code == 200, (path, response.status_code, response.content[:500])
        return response

    def send(self, text, **more):
        """The run, and its HTML once it waits or has ended."""
        assert f'data-aitools-chat="{self.site}aitools-chat/"' in self.home
        self.get("aitools-chat/")
        return self._follow(self.post("aitools-chat/send/", text=text, **more).json()["turn"])

    def approve(self, run, html):
        waiting = " ".join(re.findall(r'data-call="([^"]+)"', html))
        self.post(f"aitools-chat/turns/{run.pk}/decide/", verdict="approve", calls=waiting)
        return self._follow(run.pk)

    def undo(self, call):
        self.post(f"aitools-chat/turns/{call.run_id}/undo/?call={call.pk}")
        deadline = time.monotonic() + 240
        while Run.objects.filter(status__in=Run.WORKING).exists():
            assert time.monotonic() < deadline, "The undo did not end."
            time.sleep(0.25)

    def _follow(self, turn):
        deadline = time.monotonic() + 240
        while True:
            run = Run.objects.get(pk=turn)
            answer = self.get(f"aitools-chat/turns/{turn}/").json()
            if run.status not in Run.WORKING:
                return run, answer["html"]
            assert time.monotonic() < deadline, "The run did not end."
            time.sleep(0.25)
