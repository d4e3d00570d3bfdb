from cms.models.fields import PlaceholderRelationField
from django.db import models


class Recipe(models.Model):
    def __str__(self):
        return f"Recipe {self.pk}"


class RecipeContent(models.Model):
    recipe = models.ForeignKey(Recipe, on_delete=models.CASCADE)
    language = models.CharField(max_length=15)
    title = models.CharField(max_length=100)
    placeholders = PlaceholderRelationField()

    def __str__(self):
        return self.title

    def get_template(self):
        return "recipes/recipe.html"
