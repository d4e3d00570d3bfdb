import copy
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from typing import Any

from django.contrib.admin.sites import all_sites
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.exceptions import ToolError
from aitools.tools.change import Change, resolve_reference
from aitools.tools.context import ToolContext


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    """A record that a class would like to have. `name` is also how a sync recognises it."""

    name: str
    config: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Delegation:
    """Returned by `run` to hand a task to the agent of that name. Its answer is the result."""

    agent: str
    task: str

    def as_json(self) -> str:
        return json.dumps(asdict(self))


class Tool:
    """Subclass this, and return the class from a receiver of `register_tools`.

    An instance serves one record, so `prompt`, `parameters`, `permissions` and `read_only` may be
    set from `self.config` in `__init__`.
    """

    name: str = ""
    """The registry key and the suggested record name: lower case, digits and _."""
    description: Any = ""
    """For staff."""
    prompt: str = ""
    """For the model: what the tool does and when to use it."""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    config_schema: dict[str, Any] = {"type": "object", "properties": {}}
    permissions: Sequence[str] = ()
    read_only: bool = False
    atomic: bool = True
    """Set it to False if a write reaches beyond the database, where no rollback can follow."""
    needs_model: bool = False
    """Set it if the tool is of use only inside a chat. It is then not served over MCP."""
    activity_label: Any = ""
    done_label: Any = ""
    groups: Sequence[str] = ()
    """Names of the tool groups that the class's first records join."""
    requires: dict[str, str] = {}
    """Modules that it imports late, each with the requirement that installs it."""

    def __init__(self, config: dict[str, Any] | None = None) -> None:
        config = config or {}
        options = self.get_config_schema(config).get("properties", {})
        defaults = {name: spec["default"] for name, spec in options.items() if "default" in spec}
        if self.defines("clear_caches"):
            defaults["clear_cache"] = True
        self.config: dict[str, Any] = {**copy.deepcopy(defaults), **config}

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        """Do the work and return any JSON value. It may be `async`."""
        raise NotImplementedError

    # What the model is given.

    def get_prompt(self, context: ToolContext) -> str:
        return self.prompt or str(self.description)

    def get_parameters(self, context: ToolContext) -> dict[str, Any]:
        return self.parameters

    # Who may use it.

    def has_permission(self, user: Any) -> bool:
        """Asked in addition to `permissions`."""
        return True

    def needs_approval(self, arguments: dict[str, Any], context: ToolContext) -> bool:
        """Return True to ask even though the tool only reads, or staff have exempted it."""
        return False

    def may_see(self, target: str, context: ToolContext) -> bool:
        """Whether the user may see a target in the log. By default its ModelAdmin decides."""
        if context.user.is_superuser:
            return True
        if (instance := resolve_reference(target)) is None:
            return False
        model, request = type(instance), context.request
        return any(
            admin.has_view_or_change_permission(request, instance)
            and admin.get_queryset(request).filter(pk=instance.pk).exists()
            for admin in (s.get_model_admin(model) for s in all_sites if s.is_registered(model))
        )

    # Writes.

    def preview(
        self, arguments: dict[str, Any], context: ToolContext
    ) -> Change | Iterable[Change] | None:
        """What `run` would change, with no side effects.

        It is called again just before `run`, and the call ends as a conflict if the answer differs.
        """
        return None

    def clear_caches(self, changes: list[Change]) -> None:
        """Called after the commit of a call or of its undo, unless `clear_cache` is off."""

    def undo(self, changes: list[Change], context: ToolContext) -> None:
        """Take the changes back and record that, or raise `Denied` or `Conflict`."""
        raise NotImplementedError

    # Records and their config.

    @classmethod
    def suggest_records(cls) -> Iterable[Suggestion]:
        """The records that a sync creates, once each."""
        return [Suggestion(name=cls.name)]

    def companions(self) -> Iterable[Suggestion]:
        """Further records of this class to create along with one that staff add."""
        return ()

    @classmethod
    def get_config_schema(cls, config: dict[str, Any]) -> dict[str, Any]:
        """Override it when the choices depend on settings, or on other values in `config`."""
        return cls.config_schema

    def clean_config(self) -> None:
        """Raise ValidationError, by field, for a config that fits the schema but cannot work."""

    def get_secret(self, option: str, *, host: str) -> str:
        """The value behind a config option of format "secret", if settings tie it to this host."""
        name = self.config.get(option, "")
        secret = get_settings().SECRETS.get(name, {})
        if host.lower() not in (allowed.lower() for allowed in secret.get("HOSTS", ())):
            message = _("Settings do not allow the secret “%(name)s” to be sent to %(host)s.")
            raise ToolError(message % {"name": name, "host": host})
        return secret["VALUE"]

    @classmethod
    def defines(cls, method: str) -> bool:
        """Whether the class overrides an optional method, such as "undo"."""
        return getattr(cls, method) is not getattr(Tool, method)

    @classmethod
    def missing_requirements(cls) -> list[str]:
        return sorted({needed for module, needed in cls.requires.items() if not find_spec(module)})
