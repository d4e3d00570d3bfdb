import pytest
from django.urls import reverse

from tests.cms.audits.conftest import hide, picture  # noqa: F401
from tests.cms.change_sets.conftest import reviewer, services, start, translator  # noqa: F401


class ReviewPage:
    """A set's pages, as a browser without scripts uses them."""

    def __init__(self, client, change_set, committing):
        self.client, self.change_set, self.committing = client, change_set, committing
        self.url = change_set.get_absolute_url()
        self.publish_url = reverse("admin:aitools_cms_changeset_publish", args=[change_set.pk])
        self.items = list(change_set.items.all())

    def get(self, item=None, **query):
        return self.client.get(self.url, {"item": item.pk if item else "", **query})

    def press(self, action, item=None, **data):
        """Returns the refusal, or nothing."""
        data = {"action": action, "item": item.pk if item else "", **data}
        with self.committing():
            response = self.client.post(self.url, data, follow=True)
        return response.context["error"]

    def hand_over(self, to, action="hand_over", **data):
        """Returns the page that follows."""
        url = reverse("admin:aitools_cms_changeset_hand_over", args=[self.change_set.pk])
        with self.committing():
            data = {"action": action, "colleague": to.pk, **data}
            return self.client.post(url, data, follow=True).text

    def correction(self, item, source):
        rows = self.get(item).context["pane"]["texts"]
        return next(row["correction"] for row in rows if source in row["text"].source)

    def release(self, **query):
        return self.client.get(self.publish_url, query)

    def publish(self, shown=None, **data):
        seal = (shown or self.release()).context["seal"]
        with self.committing():
            response = self.client.post(self.publish_url, {"seal": seal, **data}, follow=True)
        return response.context["error"]


@pytest.fixture
def review(client, editor, committing):
    def open_page(change_set, user=editor):
        client.force_login(user)
        return ReviewPage(client, change_set, committing)

    return open_page
