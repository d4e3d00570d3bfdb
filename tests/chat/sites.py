"""URLs with two admin sites, neither of them the default one."""

from django.contrib.admin import AdminSite
from django.urls import path


class Office(AdminSite):
    def has_permission(self, request):
        return request.user.is_superuser


urlpatterns = [path("desk/", AdminSite(name="desk").urls), path("office/", Office("office").urls)]
