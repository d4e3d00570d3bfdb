"""Shows in the CMS's list of versions which ones the assistant had a hand in."""

from django.contrib import admin
from django.utils.translation import gettext_lazy as _
from djangocms_versioning.admin import VersionAdmin
from djangocms_versioning.models import Version

from aitools.cms.assisted_versions import AssistedVersion


@admin.display(description=_("AI assistant"))
def assistant(version: Version) -> str:
    is_assisted = AssistedVersion.objects.filter(version=version.pk).exists()
    return str(_("through the assistant")) if is_assisted else ""


def add_column() -> None:
    # Versioning derives an admin for each versioned model from this class, and offers no hook.
    columns = [column for column in VersionAdmin.list_display if column is not assistant]
    columns.insert(columns.index("state"), assistant)
    VersionAdmin.list_display = tuple(columns)
