from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.text import capfirst, format_lazy
from django.utils.translation import gettext_lazy as _

from aitools import Change, Denied, Suggestion, Tool, ToolContext, ToolError
from aitools.builtin.admin_model.permitted_rows import AdminRows
from aitools.builtin.admin_model.pickable import admins_by_model, is_account, pickable_fields
from aitools.builtin.admin_model.reading import Find, Read
from aitools.builtin.admin_model.values import in_words
from aitools.builtin.admin_model.writing import Create, Update

OPERATIONS: dict[str, Any] = {"find": Find, "read": Read, "create": Create, "change": Update}
READS = ("find", "read")
# The operation's name, the description of its record, and the label during a call.
WORDING = {
    "find": (_("Find"), _("Finds {plural}."), _("Searching {plural}…")),
    "read": (_("Read"), _("Reads {plural}."), _("Reading {singular}…")),
    "create": (_("Create"), _("Adds {plural}."), _("Adding {singular}…")),
    "change": (_("Change"), _("Changes {plural}."), _("Changing {singular}…")),
}


class AdminModel(Tool):
    name = "admin_model"
    description: Any = _("Finds, reads, creates or changes the rows of a model in the admin.")

    def __init__(self, config: dict[str, Any] | None = None) -> None:
        super().__init__(config)
        self.operation = self.config["operation"]
        self.read_only = self.operation in READS
        label = self.config.get("model", "")
        self.admins = admins_by_model().get(label, [])
        # Filtered here as well as in the form, so that no stored config can name a secret.
        chosen = self.config.get("fields", ())
        self.picked = {name: f for name, f in pickable_fields(label).items() if name in chosen}
        if self.admins and self.operation in OPERATIONS:
            opts = self.admins[0].opts
            words = {"singular": opts.verbose_name, "plural": opts.verbose_name_plural}
            texts = (format_lazy(text, **words) for text in WORDING[self.operation][1:])
            self.description, self.activity_label = texts
            template = OPERATIONS[self.operation].prompt
            self.prompt = template.format(fields=in_words(self.picked), **words)

    @classmethod
    def get_config_schema(cls, config: dict[str, Any]) -> dict[str, Any]:
        titles = {
            label: f"{admin.opts.app_config.verbose_name}: {capfirst(admin.opts.verbose_name)}"
            for label, (admin, *_others) in sorted(admins_by_model().items())
        }
        fields = pickable_fields(str(config.get("model")))
        properties = {
            "model": {"title": _("Model"), **_one_of(titles)},
            "fields": {
                "type": "array",
                "title": _("Fields"),
                "description": _("Others cannot be read, set, filtered or sorted on."),
                "items": _one_of({name: capfirst(f.verbose_name) for name, f in fields.items()}),
                "minItems": 1,
            },
            "operation": {
                "title": _("Operation"),
                "description": _("Tools for the other operations are added along with a new one."),
                "default": "find",
                **_one_of({name: wording[0] for name, wording in WORDING.items()}),
            },
        }
        return {"type": "object", "properties": properties, "required": ["model", "fields"]}

    def clean_config(self) -> None:
        if self.operation not in self._operations():
            raise ValidationError({"operation": _("User accounts can only be found and read.")})

    def companions(self) -> Iterable[Suggestion]:
        for operation in self._operations() if self.admins else ():
            if operation != self.operation:
                name = f"{operation}_{self.admins[0].opts.model_name}"[:64]
                yield Suggestion(name=name, config=self.config | {"operation": operation})

    def has_permission(self, user: Any) -> bool:
        return self._rows_for(ToolContext(user=user).request, self.operation) is not None

    def may_see(self, target: str, context: ToolContext) -> bool:
        """A log row tells of the picked fields, so its reader must be shown them all."""
        label, _colon, pk = target.partition(":")
        if context.user.is_superuser or label != self.config.get("model"):
            return context.user.is_superuser
        try:
            rows = self._rows(context, "read")
            return rows.shown(rows.get(pk)).keys() == self.picked.keys()
        except ToolError:
            return False

    def get_parameters(self, context: ToolContext) -> dict[str, Any]:
        return self._operation(context).parameters()

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change] | None:
        return None if self.read_only else self._operation(context).preview(arguments)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        return self._operation(context).run(arguments, context)

    def undo(self, changes: list[Change], context: ToolContext) -> None:
        # By what was logged: staff may have set the record to another operation since.
        operation = "change" if "field" in changes[0].undo_data else "create"
        OPERATIONS[operation](self._rows(context, operation)).undo(changes, context)

    def _operations(self) -> Iterable[str]:
        return READS if self.admins and is_account(self.admins[0].model) else OPERATIONS

    def _operation(self, context: ToolContext) -> Any:
        return OPERATIONS[self.operation](self._rows(context, self.operation))

    def _rows(self, context: ToolContext, operation: str) -> AdminRows:
        if (rows := self._rows_for(context.request, operation)) is None:
            raise Denied(_("The admin does not let you do this."))
        return rows

    def _rows_for(self, request: HttpRequest, operation: str) -> AdminRows | None:
        """Those of the first ModelAdmin through which the user could do this by hand."""
        if operation not in self._operations():
            return None
        checks = {"create": "has_add_permission", "change": "has_change_permission"}
        check = checks.get(operation, "has_view_or_change_permission")
        for admin in self.admins:
            rows = AdminRows(admin, request, self.picked)
            page = rows.form_request(None) if operation == "create" else rows.list_request
            if admin.admin_site.has_permission(page) and getattr(admin, check)(page):
                return rows
        return None


def _one_of(titles: dict[str, Any]) -> dict[str, Any]:
    options = [{"const": value, "title": title} for value, title in titles.items()]
    # An empty oneOf is not a valid schema.
    return {"type": "string", "oneOf": options} if options else {"type": "string", "enum": []}
