from django.contrib.sites.models import Site
from django.utils.translation import gettext_lazy as _


class SiteHealth(Site):
    """Gives the page of the audits its place in the admin's menu."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = _("site health")
