from django.dispatch import receiver

from aitools.cms.api import ContentKind, register_content_kinds

from .models import RecipeContent


class RecipeKind(ContentKind):
    name = "recipe"
    model = RecipeContent
    fields = ["title"]


@receiver(register_content_kinds)
def kinds(sender, **kwargs):
    return RecipeKind
