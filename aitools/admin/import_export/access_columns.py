"""The columns that say where and for whom a tool or an agent is on."""

from typing import Any

from django.apps import apps
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.utils.translation import gettext as _
from guardian.shortcuts import assign_perm, remove_perm
from guardian.utils import get_group_obj_perms_model, get_user_obj_perms_model

from aitools.admin.escalation import holds
from aitools.admin.grants import staff_users
from aitools.admin.import_export.base_resource import Column, Part, RowImport
from aitools.admin.import_export.cells import Mark, Names, Structure, quoted, shape


class Sites(Column):
    """By domain, because the same id may be another site in another installation."""

    def __init__(self) -> None:
        super().__init__(Names({"type": ["string", "integer"]}))

    def read(self, record: Any, user: Any) -> list[Any]:
        domains = {pk: domain for pk, domain, _name in _sites()} if record.sites else {}
        return [domains.get(pk, pk) for pk in record.sites]

    def write(self, record: Any, value: list[Any], job: RowImport) -> None:
        sites = _sites() or [(pk, "", "") for pk in map(str, value) if pk.isdecimal()]
        # The id of a deleted site can stay, as in the form.
        known = {str(pk): int(pk) for pk in (*record.sites, *(site[0] for site in sites))}
        known |= {name.casefold(): int(pk) for pk, _domain, name in sites if name}
        known |= {domain.casefold(): int(pk) for pk, domain, _name in sites if domain}
        # Never skipped: a record with no sites is on for all of them.
        if unknown := [site for site in value if str(site).casefold() not in known]:
            raise ValueError(_("There is no site %s.") % quoted(unknown[0]))
        record.sites = list(dict.fromkeys(known[str(site).casefold()] for site in value))


def _sites() -> list[Any]:
    if not apps.is_installed("django.contrib.sites"):
        return []
    return list(apps.get_model("sites", "Site").objects.values_list("pk", "domain", "name"))


class Grants(Part):
    """{"users": {name: [right, ...]}, "groups": {...}}, under the rules of the Access page."""

    def __init__(self, *rights: str) -> None:
        held = {"type": "array", "items": {"enum": list(rights)}}
        holders = {"type": "object", "additionalProperties": held}
        super().__init__(Structure(shape(users=holders, groups=holders)))
        self.rights = rights

    def read(self, record: Any, user: Any) -> Any:
        # Whoever adds a record is given no right to change it, but there is nothing to hide yet.
        grants = self._stored(record)
        return grants if not grants or _may_change(user, record) else Mark.BLANK

    def write(self, record: Any, value: dict[str, Any], job: RowImport) -> None:
        old, new = _triples(self._stored(record)), _triples(value)
        steps = []
        for kind, name, right in sorted(old ^ new):
            is_given = (kind, name, right) in new
            if (holder := _holder(kind, name, is_given)) is None:
                job.notes.append(
                    _("%s does not exist here, and was granted nothing.") % quoted(name)
                )
                continue
            job.require("change", record)
            if not holds(job.user, f"{record._meta.app_label}.{right}", record):
                raise ValueError(_("You cannot give or take %s, which you lack yourself.") % right)
            steps.append((is_given, right, holder))
        # After all checks, since one step may take away the right that the next one needs.
        for is_given, right, holder in steps:
            (assign_perm if is_given else remove_perm)(right, holder, record)
            note = _("Granted %(right)s to %(holder)s.")
            if not is_given:
                note = _("Took %(right)s from %(holder)s.")
            job.notes.append(note % {"right": right, "holder": quoted(holder)})

    def _stored(self, record: Any) -> dict[str, dict[str, list[str]]]:
        tables: dict[str, Any] = {
            "users": (get_user_obj_perms_model(record), f"user__{get_user_model().USERNAME_FIELD}"),
            "groups": (get_group_obj_perms_model(record), "group__name"),
        }
        grants: dict[str, dict[str, list[str]]] = {}
        for kind, (table, name) in tables.items():
            rows = table.objects.filter(content_object=record, permission__codename__in=self.rights)
            for holder, right in sorted(rows.values_list(name, "permission__codename")):
                grants.setdefault(kind, {}).setdefault(str(holder), []).append(right)
        return grants


def _may_change(user: Any, record: Any) -> bool:
    return holds(user, f"{record._meta.app_label}.change_{record._meta.model_name}", record)


def _triples(grants: dict[str, Any]) -> set[tuple[str, str, str]]:
    return {
        (kind, name, right)
        for kind, holders in grants.items()
        for name, rights in holders.items()
        for right in rights
    }


def _holder(kind: str, name: str, is_given: bool) -> Any:
    if kind == "groups":
        return Group.objects.filter(name=name).first()
    # Only staff are given rights, but those of former staff can be taken away.
    users = staff_users() if is_given else get_user_model()._default_manager
    return users.filter(**{get_user_model().USERNAME_FIELD: name}).first()
