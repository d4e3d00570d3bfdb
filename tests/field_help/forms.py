from io import BytesIO

from django.core.files.base import ContentFile
from django.urls import reverse
from filer.models import Image as FilerImage
from PIL import Image

from aitools.models import FieldPrompt, HelpedField


def help_with(model, name, **fields):
    """Switch a field's help on, with every prompt."""
    record, __ = HelpedField.objects.update_or_create(
        model=model, name=name, defaults={"enabled": True, **fields}
    )
    record.prompts.set(FieldPrompt.objects.all())
    return record


def change_url(row):
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def ask(client, page, field, prompt, language="", **values):
    data = {f"value-{name}": value for name, value in values.items()}
    data |= {"page": page, "field": field, "language": language}
    data["prompt"] = FieldPrompt.objects.get(title__startswith=prompt).pk
    return client.post(reverse("admin:aitools_field_help"), data).json()


def told(model, index=-1):
    """The system prompt and the user's message of a request."""
    return [message["content"] for message in model.requests[index]["messages"]]


def filer_image(owner):
    Image.new("RGB", (2000, 1000), "olive").save(data := BytesIO(), "JPEG")
    file = ContentFile(data.getvalue(), name="table.jpg")
    return FilerImage.objects.create(file=file, original_filename="table.jpg", owner=owner)
