"""Rewriting, descriptions and alt texts."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from filer.models import Image

from aitools.api import Refused
from aitools.cms.change_sets import review
from aitools.cms.change_sets.models import ChangeSet
from aitools.cms.change_sets.schedule import publish_due
from tests.attachments.samples import photo
from tests.cms.change_sets.answers import answering, asked
from tests.cms.components import component
from tests.cms.site import bodies, slot, states, version, visit


def test_a_rewrite_holds_only_the_texts_that_change(start, apply, services, translator):
    translator.respond_with(answering(lambda text: text.replace("oak", "elm")))
    change_set = apply(start("rewrite", parent="Services", instruction="Oak is now elm."))
    assert all("Oak is now elm." in str(request) for request in translator.requests)
    assert [(item.state, len(item.texts)) for item in change_set.items.all()] == [
        ("skipped", 0),
        ("applied", 1),
        ("skipped", 0),
    ]
    assert bodies(services[1])[0] == "<p>Made of elm.</p>" and states(services[0]) == ["published"]


def test_a_description_is_written_from_the_pages_words(start, apply, services, build, translator):
    build.edit(services[2], meta_description="By hand.")
    translator.respond_with(answering(lambda text: f"About {text.split()[0]}."))
    apply(start("describe", parent="Services"))
    assert asked(translator)[1] == "Kitchens | Made of oak. | Call us."
    written = [version(page).content.meta_description for page in services]
    assert written == ["About Services.", "About Kitchens.", "By hand."]
    apply(start("describe", resources=["Stairs"]))
    assert version(services[2]).content.meta_description == "About Stairs."


class TestAltTexts:
    @pytest.fixture
    def editor(self, superuser):
        return superuser

    @pytest.fixture
    def table(self, build, translator, configure):
        configure(PROVIDERS={"default": translator.provider_settings(IMAGES=True)})
        translator.respond_with(answering(lambda text: "An oak table"))
        image = Image(original_filename="table.jpg", file=SimpleUploadedFile("table.jpg", photo()))
        image.save()
        page = build.page("Tables", publish=False)
        picture = {"model": "filer.image", "pk": image.pk}
        component(slot(page), "Image", picture=picture, template="default")
        build.publish(page)
        return image

    def test_it_carries_its_picture_and_is_live_once_applied(
        self, start, apply, undo, table, translator
    ):
        change_set = start("alt_text", check="missing_alt_texts")
        assert "data:image/" in str(translator.requests[0]["messages"][-1])
        assert "An oak table" not in visit("/en/tables/")
        assert apply(change_set).state == "published"
        assert 'alt="An oak table"' in visit("/en/tables/")
        undo(change_set)
        assert "An oak table" not in visit("/en/tables/")

    def test_a_scheduled_one_waits_for_its_time(self, start, apply, undo, table):
        change_set = start("alt_text", resources=["table.jpg"])
        apply(change_set, at=timezone.now() + timedelta(days=1))
        assert not Image.objects.get().default_alt_text
        ChangeSet.objects.update(publish_at=timezone.now())
        publish_due()
        assert Image.objects.get().default_alt_text == "An oak table"
        undo(change_set)
        assert not Image.objects.get().default_alt_text

    def test_one_that_a_person_has_written_meanwhile_stays(self, start, apply, table, editor):
        change_set = start("alt_text", parent="Tables")
        Image.objects.update(default_alt_text="By hand")
        item = apply(change_set).items.get()
        assert item.state == "conflict"
        review.plan_again(item, user=editor)
        assert (item.state, Image.objects.get().default_alt_text) == ("skipped", "By hand")

    def test_a_reviewer_without_the_media_library_cannot_apply_it(
        self, start, apply, table, reviewer
    ):
        with pytest.raises(Refused, match="hidden from you"):
            apply(start("alt_text", parent="/"), reviewer)

    def test_a_model_that_cannot_see_stops_the_set(self, start, table, translator, configure):
        configure(PROVIDERS={"default": translator.provider_settings()})
        change_set = start("alt_text", parent="/")
        assert change_set.state == "stopped" and "cannot see images" in change_set.notice

    def test_a_file_that_is_lost_flags_its_item(self, start, table, translator):
        table.file.storage.delete(table.file.name)
        item = start("alt_text", parent="/").items.get()
        assert (item.state, translator.requests) == ("flagged", [])
        assert "log has the cause" not in item.flags[0]["message"]
