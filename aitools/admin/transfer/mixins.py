"""The import and export pages. Each mixin goes first among its ModelAdmin's bases."""

from typing import Any

from django.contrib.auth import get_permission_codename
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from import_export.admin import ExportMixin, ImportMixin
from import_export.forms import ExportForm, ImportForm

from aitools.admin.transfer.agents import AgentResource
from aitools.admin.transfer.files import FORMATS, IMPORT_FORMATS, FileError, check_size
from aitools.admin.transfer.log import LogResource
from aitools.admin.transfer.resource import Report
from aitools.admin.transfer.tools import ToolResource

MAX_SHOWN_PROBLEMS = 10


class UploadForm(ImportForm):
    def clean_import_file(self) -> Any:
        upload = self.cleaned_data["import_file"]
        try:
            check_size(upload.size)
        except FileError as error:
            raise ValidationError(str(error)) from error
        return upload


class _Export(ExportMixin):
    # The library's own would hide the page's other buttons from those who may not add.
    import_export_change_list_template = "admin/aitools/transfer/change_list.html"
    export_form_class = ExportForm
    # Not from the library's settings, which the site may have made for its own models.
    export_formats = list(FORMATS.values())

    def is_skip_export_form_enabled(self) -> bool:
        return False

    def has_export_permission(self, request: HttpRequest) -> bool:
        return self.has_view_or_change_permission(request)

    def get_resource_kwargs(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return {"user": request.user}


class _ImportExport(_Export, ImportMixin):
    import_form_class = UploadForm
    import_formats = list(IMPORT_FORMATS.values())
    import_template_name = "admin/aitools/transfer/import.html"

    def is_skip_import_confirm_enabled(self) -> bool:
        return False

    def has_import_permission(self, request: HttpRequest) -> bool:
        """Each row is then checked for the one that it needs."""
        codenames = (get_permission_codename(action, self.opts) for action in ("add", "change"))
        return any(request.user.has_perm(f"{self.opts.app_label}.{name}") for name in codenames)

    def add_data_read_fail_error_to_form(self, form: Any, e: Exception) -> None:
        if not isinstance(e, FileError):
            raise e
        form.add_error("import_file", str(e))

    def process_import(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        try:
            return super().process_import(request, **kwargs)
        except FileNotFoundError:
            # A second click on the button, or the way back in the browser.
            gone = _("That file was imported already, or has expired. Upload it again to check.")
            self.message_user(request, gone, "warning")
            return redirect(self.page_url("import"))

    def process_result(self, result: Report, request: HttpRequest) -> HttpResponse:
        # Rights and records can change after the preview, which the library does not expect.
        if problems := result.problems():
            text = " ".join([_("Nothing was imported."), *problems[:MAX_SHOWN_PROBLEMS]])
            self.message_user(request, text, "error")
            return redirect(self.page_url("import"))
        self.message_user(request, _("Imported: %s") % result.summary(), "success")
        return redirect(self.page_url("changelist"))


class ToolTransferMixin(_ImportExport):
    resource_classes = [ToolResource]


class AgentTransferMixin(_ImportExport):
    resource_classes = [AgentResource]


class LogExportMixin(_Export):
    resource_classes = [LogResource]

    def has_export_permission(self, request: HttpRequest) -> bool:
        return super().has_export_permission(request) and request.user.has_perm(
            "aitools.export_call"
        )
