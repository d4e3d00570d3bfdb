from cms.app_base import CMSAppConfig
from django.shortcuts import render
from djangocms_versioning.datastructures import VersionableItem, default_copy

from .models import RecipeContent


def show_recipe(request, content):
    return render(request, content.get_template(), {"recipe": content})


class RecipesConfig(CMSAppConfig):
    cms_enabled = djangocms_versioning_enabled = True
    cms_toolbar_enabled_models = [(RecipeContent, show_recipe, "recipe")]
    versioning = [VersionableItem(RecipeContent, "recipe", default_copy, ["language"])]
