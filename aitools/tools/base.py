import copy
import json
import re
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

    A simple tool needs only the first group of members. An instance serves one record, so `prompt`,
    `parameters`, `permissions` and `read_only` may be set from `self.config` in `__init__`.
    """

    # What every tool has.

    name: str = ""
    """The registry key and the suggested record name: lower case, digits and _."""
    description: Any = ""
    """For staff."""
    prompt: str = ""
    """For the model: what the tool does and when to use it."""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    permissions: Sequence[str] = ()
    read_only: bool = False

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        """Do the work and return any JSON value. It may be `async`."""
        raise NotImplementedError

    # For a tool that writes.

    atomic: bool = True
    """Set it to False if a write reaches beyond the database, where no rollback can follow."""
    is_backstage: bool = False
    """Set it if visitors never see what it writes. It then never needs a second person."""
    writes_in_parts: bool = False
    """Set it if `run` and `undo` call `context.checkpoint(done, total)` after each target.

    A large approved call may then be committed at those points. Each target has to be checked
    again as it is written, because others may write in between.
    """

    def preview(
        self, arguments: dict[str, Any], context: ToolContext
    ) -> Change | Iterable[Change] | None:
        """What `run` would change, with no side effects.

        It is called again just before `run`, with the rows of its targets locked, and the call ends
        as a conflict if the answer differs.
        """
        return None

    def undo(self, changes: list[Change], context: ToolContext) -> str | None:
        """Take the changes back and record that, or raise `Denied` or `Conflict`.

        It may return a note for the user.
        """
        raise NotImplementedError

    def clear_caches(self, changes: list[Change]) -> None:
        """Called after the commit of a call or of its undo, unless `clear_cache` is off."""

    def known_addresses(self, addresses: Sequence[str], context: ToolContext) -> Iterable[str]:
        """Those of a card's new links that the site has already. The card flags the others."""
        return [each for each in addresses if re.match(r"/(?![/\\])", each)]

    # For rights that `permissions` cannot express.

    def has_permission(self, user: Any) -> bool:
        """Asked in addition to `permissions`."""
        return True

    def needs_approval(self, arguments: dict[str, Any], context: ToolContext) -> bool:
        """Return True to ask even though the tool only reads, or staff have exempted it."""
        return False

    def is_review(self, arguments: dict[str, Any], context: ToolContext) -> bool:
        """Return True if the call applies a colleague's stored proposal, as the second person."""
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

    # For its part in the chat.

    activity_label: Any = ""
    done_label: Any = ""
    needs_model: bool = False
    """Set it if the tool is of use only inside a chat. It is then not served over MCP."""
    finds_tools: bool = False
    """Set it if the tool finds deferred tools and returns {"tools": [{"name": ...}]}.

    It needs no attaching, and is sent only while some tool is deferred.
    """
    shows_plan: bool = False
    """Set it if the panel should draw the argument `steps` as a checklist, in place of the call."""
    keeps_notes: bool = False
    """Set it if the tool stores the user's notes. While it is enabled, the panel links to them."""
    runs_at_provider: str = ""
    """The kind of the provider's own tool that it stands for, such as "web_search".

    A chat then never calls `run`. The options `allowed_domains` and `max_uses` are sent along.
    """
    context_tool: str = ""
    """The class of a tool to attach as context when an agent is first given one like this."""
    required_if_limited: Sequence[str] = ()
    """Optional arguments that the tool would work out itself, past a rule's allowed values."""

    def get_prompt(self, context: ToolContext) -> str:
        return self.prompt or str(self.description)

    def get_parameters(self, context: ToolContext) -> dict[str, Any]:
        return self.parameters

    def get_choices(
        self, context: ToolContext
    ) -> dict[str, list[Any]] | list[dict[str, list[Any]]]:
        """By argument, the values that make sense in the next step, or a list of alternatives.

        One with none cannot be given. If it is required, or none is left, no call can be made.
        Only a provider with FORCE_CHOICE holds the model to them, so `run` must still check.
        """
        return {}

    def answers_message(self, context: ToolContext) -> bool:
        """Whether what it fetched as context should answer the user, so that no tool is missing."""
        return False

    def as_context(self, result: Any) -> str:
        """How a result is put before the user's message, if not as JSON."""
        return ""

    @classmethod
    def subject_of(cls, result: Any) -> str:
        """What the panel shows beside a call that succeeded, if not its first argument."""
        return ""

    # For options that staff set on a record.

    config_schema: dict[str, Any] = {"type": "object", "properties": {}}

    def __init__(self, config: dict[str, Any] | None = None) -> None:
        config = config or {}
        options = self.get_config_schema(config).get("properties", {})
        defaults = {name: spec["default"] for name, spec in options.items() if "default" in spec}
        if self.defines("clear_caches"):
            defaults["clear_cache"] = True
        self.config: dict[str, Any] = {**copy.deepcopy(defaults), **config}

    @classmethod
    def get_config_schema(cls, config: dict[str, Any]) -> dict[str, Any]:
        """Override it when the choices depend on settings, or on other values in `config`."""
        return cls.config_schema

    def clean_config(self) -> None:
        """Raise ValidationError, by field, for a config that fits the schema but cannot work."""

    def config_warnings(self) -> Iterable[str]:
        """Doubts about a valid config, for the form and the doctor. It may use the network."""
        return ()

    def get_secret(self, option: str, *, host: str) -> str:
        """The value behind a config option of format "secret", if settings tie it to this host."""
        name = self.config.get(option, "")
        secret = get_settings().SECRETS.get(name, {})
        if host.lower() not in (allowed.lower() for allowed in secret.get("HOSTS", ())):
            message = _("Settings do not allow the secret “%(name)s” to be sent to %(host)s.")
            raise ToolError(message % {"name": name, "host": host})
        return secret["VALUE"]

    # For the records that a class brings, and the packages that it needs.

    groups: Sequence[str] = ()
    """Names of the tool groups that the class's first records join."""
    requires: dict[str, str] = {}
    """Modules that it imports late, each with the requirement that installs it."""

    @classmethod
    def suggest_records(cls) -> Iterable[Suggestion]:
        """The records that a sync creates, once each."""
        return [Suggestion(name=cls.name)]

    def companions(self) -> Iterable[Suggestion]:
        """Further records of this class to create along with one that staff add."""
        return ()

    # What the core asks of a class. These are not for overriding.

    @classmethod
    def defines(cls, method: str) -> bool:
        """Whether the class overrides an optional method, such as "undo"."""
        return getattr(cls, method) is not getattr(Tool, method)

    @classmethod
    def reaches_visitors(cls, changes: list[Change]) -> bool:
        """Whether visitors may at once see these changes or their undo: unless all are drafts."""
        edits = (each for each in changes if each.live is not None or each.before != each.after)
        return not cls.is_backstage and {change.live for change in edits} != {False}

    @classmethod
    def missing_requirements(cls) -> list[str]:
        return sorted({needed for module, needed in cls.requires.items() if not find_spec(module)})
