from django.db import models


class Order(models.Model):
    """An ordinary model with an ordinary admin, for the any-model tools to work on."""

    class Status(models.TextChoices):
        QUOTED = "quoted"
        BUILDING = "building"
        READY = "ready"
        DELIVERED = "delivered"

    item = models.CharField(max_length=200)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUOTED)
    price = models.DecimalField(max_digits=8, decimal_places=2)
    due = models.DateField(null=True, blank=True)
    # Not among the tools' fields, so the assistant can neither read nor search it.
    delivery_address = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.item
