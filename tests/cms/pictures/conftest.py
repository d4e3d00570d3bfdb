import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from filer.models import Folder, Image

from aitools.attachments.uploads import photo_upload
from aitools.models import ToolRecord
from aitools.runs.execution import execute_run
from aitools.runs.lifecycle import start_run
from aitools.testing import calls, say
from tests.attachments.samples import photo
from tests.cms.site import CREATE, EDIT, PUBLISH

FILER = ("filer.can_use_directory_listing", "filer.add_file", "filer.change_file")
BLOCKS = ("image.add_image", "image.change_image", "image.delete_image")


@pytest.fixture
def editor(make_user):
    rights = (*EDIT, *CREATE, *PUBLISH, *FILER, *BLOCKS, "filer.change_folder")
    return make_user("editor", "aitools.use_chat", *rights)


@pytest.fixture
def folder():
    return Folder.objects.create(name="Tables", parent=Folder.objects.create(name="Products"))


@pytest.fixture
def make_image(folder):
    def make(name, folder=folder, **fields):
        image = Image(original_filename=name, folder=folder, **fields)
        image.file = SimpleUploadedFile(name, photo())
        image.save()
        return image

    return make


@pytest.fixture
def chat(editor, model):
    """chat((tool, arguments), ..., photos=[name]) gives the run in which the model makes these."""

    def ask(*steps, photos=(), conversation=None):
        names = [name for name, _ in steps]
        ToolRecord.objects.filter(name__in=names).update(is_default=True, enabled=True)
        model.script(calls(*steps))
        model.respond_with(lambda body: say("Done."))
        uploads = [photo_upload(name, photo()) for name in photos]
        run = start_run("Please.", user=editor, uploads=uploads, conversation=conversation)
        execute_run(run.pk)
        run.refresh_from_db()
        return run

    return ask
