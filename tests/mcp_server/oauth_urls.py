from django.urls import include, path

from tests import urls

urlpatterns = [path("", include("aitools.oauth.urls")), *urls.urlpatterns]
