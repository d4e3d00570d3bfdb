"""A small shop, with the kinds of fields and rules that a site's own models have."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from aitools.models import Call


class Brand(models.Model):
    name = models.CharField(max_length=50)
    active = models.BooleanField(default=True)

    def __str__(self):
        return self.name


class Tag(models.Model):
    code = models.SlugField(primary_key=True)

    def __str__(self):
        return self.code.title()


class Product(models.Model):
    name = models.CharField(max_length=50, unique=True)
    slug = models.SlugField()
    text = models.TextField(blank=True)
    price = models.DecimalField(max_digits=8, decimal_places=2)
    cost = models.DecimalField(max_digits=8, decimal_places=2, default=0)
    size = models.CharField(max_length=1, choices={"s": "Small", "l": "Large"}, blank=True)
    on_sale = models.BooleanField(default=True)
    released = models.DateTimeField(default=timezone.now)
    details = models.JSONField(default=dict, blank=True)
    sheet = models.FileField(blank=True)
    brand = models.ForeignKey(Brand, null=True, blank=True, on_delete=models.SET_NULL)
    tags = models.ManyToManyField(Tag, blank=True)
    sold = models.IntegerField(default=0)
    saved_by = models.CharField(max_length=50, blank=True, editable=False)
    supplier_password = models.CharField(max_length=50, blank=True)
    door_code = models.CharField(max_length=50, blank=True)

    def __str__(self):
        return f"{self.name}, bought for {self.cost}"


class Order(models.Model):
    product = models.ForeignKey(Product, on_delete=models.CASCADE)
    clerk = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    note = models.CharField(max_length=50, blank=True)
    state = models.CharField(max_length=10, default="open")

    def __str__(self):
        return f"Order {self.pk}"


class CallReport(Call):
    """The log under another app's name."""

    class Meta:
        proxy = True
