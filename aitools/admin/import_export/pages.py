"""The import and export pages. Each mixin goes first among its ModelAdmin's bases."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from asgiref.sync import sync_to_async
from django.contrib.auth import get_permission_codename
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from import_export.admin import ExportMixin, ImportMixin
from import_export.forms import ExportForm, ImportForm

from aitools.admin.import_export.agents import AgentResource
from aitools.admin.import_export.base_resource import Report
from aitools.admin.import_export.formats import FORMATS, IMPORT_FORMATS, FileError, check_size
from aitools.admin.import_export.log import LogResource
from aitools.admin.import_export.tools import ToolResource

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
    import_export_change_list_template = "admin/aitools/import_export/change_list.html"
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
    import_template_name = "admin/aitools/import_export/import.html"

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


class ToolImportExportMixin(_ImportExport):
    resource_classes = [ToolResource]


class AgentImportExportMixin(_ImportExport):
    resource_classes = [AgentResource]


class LogExportMixin(_Export):
    resource_classes = [LogResource]

    def has_export_permission(self, request: HttpRequest) -> bool:
        return super().has_export_permission(request) and request.user.has_perm(
            "aitools.export_call"
        )

    def export_action(self, request: HttpRequest) -> HttpResponseBase:
        """The library shows the form. The file is ours, as it would build that in memory."""
        if not self.has_export_permission(request):
            raise PermissionDenied
        form = ExportForm(self.export_formats, self.resource_classes, data=request.POST or None)
        if not form.is_valid():
            return super().export_action(request)
        file_format = self.export_formats[int(form.cleaned_data["format"])]()
        calls = self.get_export_queryset(request)
        try:
            pieces = LogResource(user=request.user).stream(calls, file_format)
        except FileError as error:
            self.message_user(request, str(error), "error")
            return redirect(request.get_full_path())
        name = self.get_export_filename(request, calls, file_format)
        return StreamingHttpResponse(
            _stepwise(pieces) if isinstance(request, ASGIRequest) else pieces,
            content_type=file_format.get_content_type(),
            headers={"Content-Disposition": content_disposition_header(True, name)},
        )


async def _stepwise(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django would gather a plain iterator whole before sending any of it."""
    while (piece := await sync_to_async(lambda: next(pieces, None))()) is not None:
        yield piece
