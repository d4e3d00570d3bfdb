"""Works the rule and the pages of hand-overs as their users do."""

import re

from django.test import Client

from aitools.models import Handover, ReviewRule

CHAT = "/en/admin/aitools-chat/"


def require_second_person(is_required=True):
    ReviewRule.objects.update_or_create(pk=1, defaults={"requires_second_person": is_required})


class Person:
    def __init__(self, user):
        self.user, self.client = user, Client()
        self.client.force_login(user)

    def thread(self, run):
        return self.client.get(f"{CHAT}conversation/", {"id": run.conversation_id}).json()["html"]

    def news(self):
        return self.client.get(f"{CHAT}state/").json()["handover"]

    def hand_over(self, run, what, to, **data):
        """The new hand-over, or the text of the refusal."""
        tokens = " ".join(re.findall(r'data-call="(.+?)"', self.thread(run)))
        data = {"colleague": to.pk, "calls": tokens, **data}
        answer = self.client.post(f"{CHAT}turns/{run.pk}/hand-over/{what}/", data).json()
        return answer.get("error") or Handover.objects.latest("pk")

    def page(self, handover):
        return self.client.get(handover.get_absolute_url(), follow=True).content.decode()

    def form(self, handover):
        """What the card's form would post untouched."""
        page = self.page(handover)
        return {
            "token": re.findall(r'name="token" value="(.+?)"', page),
            "box": re.findall(r'name="box" value="(.+?)"', page),
            "tick": re.findall(r'name="tick" value="([^"]+)"[^>]* checked', page),
        }

    def press(self, handover, action, **data):
        """Returns the refusal, if there is one."""
        data = {**self.form(handover), "action": action, **data}
        response = self.client.post(f"/en/admin/aitools/handover/{handover.pk}/act/", data)
        handover.refresh_from_db()
        return " ".join(map(str, response.wsgi_request._messages))
