"""Tells staff what a save has left broken, and what a deletion is about to break."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse


class SetupWarningsMixin(admin.ModelAdmin):
    def warnings_after_saving(self, obj: Any) -> Iterable[str]:
        return ()

    def warnings_before_deleting(self, objs: Iterable[Any]) -> Iterable[str]:
        return ()

    def save_related(self, request: Any, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        request.aitools_saved = form.instance

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().changeform_view(request, *args, **kwargs)
        # After the view's transaction, since a check may wait for the network.
        if saved := getattr(request, "aitools_saved", None):
            self.warn(request, self.warnings_after_saving(saved))
        return response

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # The admin asks for the confirmation page, and again when that is sent.
        if "post" not in request.POST:
            self.warn(request, self.warnings_before_deleting(objs))
        return super().get_deleted_objects(objs, request)

    def warn(self, request: HttpRequest, texts: Iterable[str]) -> None:
        for text in dict.fromkeys(texts):
            self.message_user(request, text, "warning")
