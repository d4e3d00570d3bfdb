from django.contrib import admin

from demo.models import Order


@admin.register(Order)
class OrderAdmin(admin.ModelAdmin):
    list_display = ["item", "status", "price", "due"]
    list_filter = ["status"]
    search_fields = ["item"]
