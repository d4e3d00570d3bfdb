from django.contrib import admin
from django.urls import path

from shop.models import Product

office = admin.AdminSite(name="office")
office.register(Product)
for model, model_admin in admin.site._registry.items():
    if model._meta.app_label == "aitools":
        office.register(model, type(model_admin))

urlpatterns = [path("admin/", admin.site.urls), path("office/", office.urls)]
