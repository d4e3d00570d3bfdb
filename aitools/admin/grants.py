"""Grants for single objects, through guardian.

guardian's own page lets anyone who may change an object grant any right on it, unlogged. Here a
right is given or taken only by someone who holds it, and each change is in the object's history.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib.auth import get_permission_codename, get_user_model
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from guardian.shortcuts import assign_perm, remove_perm
from guardian.utils import get_group_obj_perms_model, get_user_obj_perms_model

from aitools.admin.custom_pages import Link, PagesMixin
from aitools.admin.escalation import holds


def staff_users() -> QuerySet[Any]:
    model = get_user_model()
    # A custom user model may compute these instead of storing them.
    stored = {field.name for field in model._meta.fields} & {"is_staff", "is_active"}
    users = model._default_manager.filter(**dict.fromkeys(stored, True))
    return users.order_by(model.USERNAME_FIELD)


class NewGrantForm(forms.Form):
    user: Any = forms.ModelChoiceField(None, label=gettext_lazy("User"), required=False)
    group = forms.ModelChoiceField(
        Group.objects.order_by("name"), label=gettext_lazy("Group"), required=False
    )
    rights = forms.MultipleChoiceField(required=False)

    def __init__(self, data: Any, rights: list[str]) -> None:
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        fields["user"].queryset = staff_users()
        fields["rights"].choices = [(right, right) for right in rights]

    def holders(self) -> list[Any]:
        return [holder for name in ("user", "group") if (holder := self.cleaned_data.get(name))]

    def clean(self) -> None:
        if not self.errors and bool(self.holders()) != bool(self.cleaned_data["rights"]):
            raise forms.ValidationError(_("Choose a user or a group, and at least one right."))


class GrantsMixin(PagesMixin):
    """Adds the "Access" page, and lets view, change and delete grants open the admin's pages.

    The model needs guardian's direct foreign-key models for users and for groups.
    """

    grantable: dict[str, Any] = {}
    """The codenames that the page offers, each with its column's label."""
    grants_help: Any = ""

    def get_grants_warning(self, obj: Any) -> Any:
        return ""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        queryset = super().get_queryset(request)
        if super().has_view_permission(request):
            return queryset
        return queryset.filter(pk__in=self._granted(request, "view", "change"))

    def has_module_permission(self, request: HttpRequest) -> bool:
        return super().has_module_permission(request) or self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request, obj) or self._is_granted(
            request, obj, "view", "change"
        )

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # With no object this means "every object", which bulk actions rely on.
        return super().has_change_permission(request, obj) or (
            obj is not None and self._is_granted(request, obj, "change")
        )

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request, obj) or (
            obj is not None and self._is_granted(request, obj, "delete")
        )

    def _is_granted(self, request: HttpRequest, obj: Any, *actions: str) -> bool:
        granted = self._granted(request, *actions)
        return bool(granted) if obj is None else obj.pk in granted

    def _granted(self, request: HttpRequest, *actions: str) -> set[Any]:
        """The ids on which the user holds one of these rights. One query serves a request."""
        user: Any = request.user
        codenames = {get_permission_codename(action, self.opts) for action in actions}
        if not (user.is_active and codenames & self.grantable.keys()):
            return set()
        known = vars(request).setdefault("_aitools_grants", {})
        if self.model not in known:
            columns = ("permission__codename", "content_object_id")
            tables = _grant_tables(self.model)
            own = tables["user"].filter(user=user.pk)
            shared = tables["group"].filter(group__in=user.groups.all())
            known[self.model] = list(own.values_list(*columns).union(shared.values_list(*columns)))
        return {pk for codename, pk in known[self.model] if codename in codenames}

    def get_urls(self) -> list[URLPattern]:
        page = self.route("<path:object_id>/access/", self.grants_view, "grants")
        return [page, *super().get_urls()]

    def get_object_links(self, request: HttpRequest, obj: Any) -> Iterator[Link]:
        yield from super().get_object_links(request, obj)
        if self.has_change_permission(request, obj):
            yield _("Access"), self.page_url("grants", obj)

    def grants_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        obj = self.get_visible_object(request, object_id)
        if not self.has_change_permission(request, obj):
            raise PermissionDenied
        own = [c for c in self.grantable if holds(request.user, f"{self.opts.app_label}.{c}", obj)]
        grants = self._grants_on(obj)
        form = NewGrantForm(request.POST if request.method == "POST" else None, own)
        if form.is_valid():
            self._save_grants(request, obj, grants, form, set(own))
            self.message_user(request, _("Access was saved."), "success")
            # Someone who gave up their own grant can no longer open this page.
            vars(request).pop("_aitools_grants", None)
            stays = self.has_change_permission(request, obj)
            return redirect(request.path if stays else f"{self.admin_site.name}:index")
        rows = [
            {"holder": holder, "key": _key(holder), "kind": _kind(holder), "rights": rights}
            for holder, rights in grants.items()
        ]
        context = {"rights": self.grantable, "own": own, "help": self.grants_help, "form": form}
        context["warning"] = self.get_grants_warning(obj)
        return self.render_page(request, "grants.html", _("Access"), obj, rows=rows, **context)

    def _grants_on(self, obj: Any) -> dict[Any, set[str]]:
        grants = defaultdict(set)
        for kind, table in _grant_tables(self.model).items():
            rows = table.filter(content_object=obj, permission__codename__in=self.grantable)
            for row in rows.select_related(kind, "permission").order_by(f"{kind}_id"):
                grants[getattr(row, kind)].add(row.permission.codename)
        return dict(grants)

    @transaction.atomic
    def _save_grants(
        self,
        request: HttpRequest,
        obj: Any,
        grants: dict[Any, set[str]],
        form: NewGrantForm,
        own: set[str],
    ) -> None:
        wanted = {holder: set(rights) for holder, rights in grants.items()}
        for holder, rights in wanted.items():
            # Only what the user toggled, so that a page left open undoes nobody else's change.
            shown = set(request.POST.getlist(f"shown-{_key(holder)}")) & own
            ticked = set(request.POST.getlist(_key(holder))) & own
            rights -= shown - ticked
            rights |= ticked - shown
        for holder in form.holders():
            wanted.setdefault(holder, set()).update(form.cleaned_data["rights"])
        notes = []
        for holder, rights in wanted.items():
            names = {"kind": _kind(holder), "holder": holder}
            for right in sorted(rights ^ grants.get(holder, set())):
                if right in rights:
                    assign_perm(right, holder, obj)
                    note = _("Granted “%(right)s” to the %(kind)s %(holder)s.")
                else:
                    remove_perm(right, holder, obj)
                    note = _("Took “%(right)s” from the %(kind)s %(holder)s.")
                notes.append(note % {"right": self.grantable[right], **names})
        if notes:
            self.log_change(request, obj, " ".join(notes))


def _grant_tables(model: Any) -> dict[str, Any]:
    return {
        "group": get_group_obj_perms_model(model)._default_manager,
        "user": get_user_obj_perms_model(model)._default_manager,
    }


def _key(holder: Any) -> str:
    return f"{'group' if isinstance(holder, Group) else 'user'}-{holder.pk}"


def _kind(holder: Any) -> str:
    return _("group") if isinstance(holder, Group) else _("user")
