from cms.extensions import PageContentExtension, extension_pool
from cms.models import CMSPlugin
from django.core.exceptions import ValidationError
from django.db import models
from djangocms_text.fields import HTMLField


class Product(models.Model):
    name = models.CharField(max_length=50)
    for_sale = models.BooleanField(default=True)

    def __str__(self):
        return self.name


class Offer(CMSPlugin):
    headline = models.CharField(max_length=20, help_text="Shown in bold.")
    size = models.CharField(max_length=1, choices=[("s", "Small"), ("l", "Large")], default="s")
    product = models.ForeignKey(
        Product, on_delete=models.PROTECT, limit_choices_to={"for_sale": True}
    )
    extras = models.ManyToManyField(Product, blank=True, related_name="+")
    options = models.JSONField(default=dict, blank=True)
    framed = models.BooleanField(default=True)
    ends = models.DateTimeField(null=True, blank=True)
    internal_note = models.CharField(max_length=50, blank=True)

    def clean(self):
        if self.size == "l" and not self.framed:
            raise ValidationError("A large offer needs a frame.")

    def copy_relations(self, old_instance):
        self.extras.set(old_instance.extras.all())
        for condition in old_instance.condition_set.all():
            self.condition_set.create(text=condition.text)


class Condition(models.Model):
    offer = models.ForeignKey(Offer, on_delete=models.CASCADE)
    text = models.CharField(max_length=50)

    def __str__(self):
        return self.text


@extension_pool.register
class Teaser(PageContentExtension):
    text = models.CharField(max_length=50)


class Notice(CMSPlugin):
    """A site's own plugin with plain, long and HTML fields. With no guests it cannot render."""

    headline = models.CharField(max_length=60)
    details = models.TextField(blank=True)
    small_print = HTMLField(blank=True)
    css_class = models.CharField(max_length=60, blank=True)
    guests = models.PositiveIntegerField(default=1)

    def share(self):
        return 100 // self.guests
