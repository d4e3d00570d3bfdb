"""The page on which each user sees and deletes their own notes, and switches memory off."""

from typing import Any

from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext as _

from aitools.admin.custom_pages import PagesMixin
from aitools.models.memory import MemoryOptOut, Note


class NoteAdmin(PagesMixin):
    """It has none of the usual views, which would copy a note's text into the admin's log."""

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", self.notes_view, "changelist")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Note]:
        return Note.objects.filter(user=request.user.pk)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("aitools.use_chat")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is None or obj.user_id == request.user.pk

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # The admin asks this before it deletes a user, whose notes go with them.
        return True

    def notes_view(self, request: HttpRequest) -> HttpResponse:
        if request.method == "POST":
            self.message_user(request, self._act(request))
            return redirect(self.page_url("changelist"))
        return self.render_page(
            request,
            "note/list.html",
            _("My notes"),
            notes=self.get_queryset(request),
            is_off=MemoryOptOut.objects.filter(user=request.user.pk).exists(),
        )

    def _act(self, request: Any) -> str:
        notes = self.get_queryset(request)
        match request.POST.get("action", "").split(":"):
            case ["off"]:
                MemoryOptOut.objects.get_or_create(user=request.user)
                return _("Memory is off.")
            case ["on"]:
                MemoryOptOut.objects.filter(user=request.user).delete()
                return _("Memory is on.")
            case ["delete", "all"]:
                notes.delete()
                return _("All your notes were deleted.")
            case ["delete", pk] if pk.isdecimal() and len(pk) < 19:
                notes.filter(pk=pk).delete()
                return _("The note was deleted.")
        raise BadRequest("There is no such action.")
