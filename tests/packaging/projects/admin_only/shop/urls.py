from django.contrib import admin
from django.urls import path

from aitools.admin import register
from shop.models import Product

office = admin.AdminSite(name="office")
office.register(Product)
register(office)

urlpatterns = [path("admin/", admin.site.urls), path("office/", office.urls)]
