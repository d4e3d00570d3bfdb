from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from aitools.models.origins import free_origin
from aitools.models.tools import ToolGroup, ToolRecord


class Agent(models.Model):
    name = models.CharField(_("name"), max_length=100, unique=True)
    description = models.TextField(
        _("description"), blank=True, help_text=_("Editors see this when they pick an agent.")
    )
    prompt = models.TextField(_("prompt"), blank=True, help_text=_("Instructions for the model."))
    enabled = models.BooleanField(_("enabled"), default=True)
    provider = models.CharField(_("provider"), max_length=100, blank=True)
    model = models.CharField(
        _("model"), max_length=200, blank=True, help_text=_("Empty means the provider's own.")
    )
    temperature = models.FloatField(
        _("temperature"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(2)],
    )
    top_p = models.FloatField(
        _("top p"), null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(1)]
    )
    max_tokens = models.PositiveIntegerField(
        _("longest answer in tokens"), null=True, blank=True, validators=[MinValueValidator(1)]
    )
    reasoning_effort = models.CharField(_("reasoning effort"), max_length=20, blank=True)
    max_steps = models.PositiveSmallIntegerField(
        _("step budget"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text=_("Requests to the model for one message. Empty means the site's setting."),
    )
    # Ids, because the core does not need django.contrib.sites. Empty means every site.
    sites = models.JSONField(_("sites"), default=list, blank=True)
    # By this an import knows it after a rename.
    origin = models.CharField(max_length=120, blank=True, editable=False, db_index=True)
    tools: "models.ManyToManyField[ToolRecord, Attachment]" = models.ManyToManyField(
        ToolRecord, through="Attachment", verbose_name=_("tools"), related_name="agents"
    )

    class Meta:
        ordering = ["name"]
        verbose_name = _("agent")
        verbose_name_plural = _("agents")
        permissions = [("use_chat", "Can chat with the assistant"), ("use_agent", "Can use agent")]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding and not self.origin:
            self.origin = free_origin(Agent, self.name, kwargs.get("using"))
        super().save(*args, **kwargs)

    @property
    def model_options(self) -> dict[str, Any]:
        """Only those that are set: some models refuse an option outright."""
        names = ("temperature", "top_p", "max_tokens", "reasoning_effort")
        return {name: value for name in names if (value := getattr(self, name)) not in (None, "")}


class AgentUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Agent, on_delete=models.CASCADE)

    class Meta(UserObjectPermissionBase.Meta):
        default_permissions = ()


class AgentGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Agent, on_delete=models.CASCADE)

    class Meta(GroupObjectPermissionBase.Meta):
        default_permissions = ()


class Attachment(models.Model):
    """A tool, or a group of tools, on an agent."""

    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="attachments")
    tool = models.ForeignKey(
        ToolRecord,
        verbose_name=_("tool"),
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="attachments",
    )
    group = models.ForeignKey(
        ToolGroup,
        verbose_name=_("tool group"),
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="attachments",
    )
    always_ask = models.BooleanField(
        _("always ask"),
        default=False,
        help_text=_("Wait for approval even if it only reads or is exempt."),
    )
    # The fields below apply to a single tool, not to a group.
    prompt = models.TextField(
        _("prompt"), blank=True, help_text=_("Replaces the tool's prompt for this agent.")
    )
    # {"language": {"fixed": "en"}, "resources.template": {"allowed": ["base.html"]}}
    rules = models.JSONField(_("argument rules"), default=dict, blank=True)
    as_context = models.BooleanField(
        _("fetch as context"),
        default=False,
        help_text=_("Run it before each message and give the model its result."),
    )

    class Meta:
        verbose_name = _("attached tool")
        verbose_name_plural = _("attached tools")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["agent", "tool"], name="aitools_attach_tool_once"),
            models.UniqueConstraint(fields=["agent", "group"], name="aitools_attach_group_once"),
            models.CheckConstraint(
                condition=models.Q(tool__isnull=True, group__isnull=False)
                | models.Q(tool__isnull=False, group__isnull=True),
                name="aitools_attach_tool_or_group",
                violation_error_message=_("Choose either a tool or a tool group."),
            ),
        ]

    def __str__(self) -> str:
        return str(self.tool or self.group)


class Example(models.Model):
    """A worked conversation that the model reads as its own earlier turn."""

    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="examples")
    question = models.TextField(_("the user writes"))
    # [{"tool": record name, "arguments": {...}, "result": any JSON}], one step each.
    calls = models.JSONField(_("the assistant calls"), default=list, blank=True)
    answer = models.TextField(_("the assistant answers"))

    class Meta:
        ordering = ["pk"]
        verbose_name = _("example conversation")
        verbose_name_plural = _("example conversations")
        default_permissions = ()

    def __str__(self) -> str:
        return self.question
