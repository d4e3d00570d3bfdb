from django.dispatch import receiver

from aitools import Change, Tool, register_tools
from shop.models import Product


class Restock(Tool):
    name = "restock"
    prompt = "Add ten to the stock of every product."
    permissions = ["shop.change_product"]

    def preview(self, arguments, context):
        return [
            Change(label=p.name, target=p, before=p.stock, after=p.stock + 10)
            for p in Product.objects.order_by("pk")
        ]

    def run(self, arguments, context):
        for change in self.preview(arguments, context):
            Product.objects.filter(name=change.label).update(stock=change.after)
            context.record(change)
        return "Done."


@receiver(register_tools)
def tools(sender, **kwargs):
    return Restock
