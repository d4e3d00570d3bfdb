from typing import Any

from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from aitools.models.origins import free_origin
from aitools.tools.base import Tool
from aitools.tools.registry import NAME_PATTERN, get_registry


class ToolRecord(models.Model):
    """What staff decided about one use of a tool class."""

    name = models.CharField(
        _("name"),
        max_length=64,
        unique=True,
        validators=[RegexValidator(NAME_PATTERN, _("Use lower-case letters, digits and _."))],
        help_text=_("The model calls the tool by this name."),
    )
    tool_class = models.CharField(_("class"), max_length=64)
    description = models.TextField(
        _("description"), blank=True, help_text=_("For staff. Empty means the class's own.")
    )
    prompt = models.TextField(
        _("prompt"), blank=True, help_text=_("For the model. Empty means the class's own.")
    )
    enabled = models.BooleanField(_("enabled"), default=False)
    is_default = models.BooleanField(
        _("default"), default=False, help_text=_("Offered in every chat, with any agent or none.")
    )
    deferred = models.BooleanField(
        _("deferred"),
        default=False,
        help_text=_("Left out of requests until the model finds it with the tool search."),
    )
    skip_approval = models.BooleanField(
        _("runs without approval"),
        default=False,
        help_text=_("Its changes are made at once. They are still shown and logged."),
    )
    restricted = models.BooleanField(
        _("restricted"),
        default=False,
        help_text=_("Only for the users and groups that are granted its use."),
    )
    # Ids, because the core does not need django.contrib.sites. Empty means every site.
    sites = models.JSONField(_("sites"), default=list, blank=True)
    config = models.JSONField(_("configuration"), default=dict, blank=True)
    # By this an import knows it after a rename. For a record that a sync made, its first name.
    origin = models.CharField(max_length=64, blank=True, editable=False, db_index=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("tool")
        verbose_name_plural = _("tools")
        # Each row of an import looks for restricted records of its class.
        indexes = [
            models.Index(
                fields=["tool_class"],
                condition=models.Q(restricted=True),
                name="aitools_restricted",
            )
        ]
        permissions = [
            ("use_toolrecord", "Can use restricted tool"),
            ("exempt_toolrecord", "Can exempt tool from approval"),
            ("use_outside_tools", "Can use tools that act in other systems"),
            ("read_files", "Can read files through the assistant"),
            ("write_files", "Can write files through the assistant"),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding and not self.origin:
            self.origin = free_origin(ToolRecord, self.name, kwargs.get("using"))
        super().save(*args, **kwargs)

    def get_class(self) -> type[Tool] | None:
        """None if the class is no longer registered."""
        return get_registry().classes.get(self.tool_class)


class ToolUserGrant(UserObjectPermissionBase):
    # A real foreign key: a generic grant would outlive its row and pass to a reused id.
    content_object = models.ForeignKey(ToolRecord, on_delete=models.CASCADE)

    class Meta(UserObjectPermissionBase.Meta):
        default_permissions = ()


class ToolGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(ToolRecord, on_delete=models.CASCADE)

    class Meta(GroupObjectPermissionBase.Meta):
        default_permissions = ()


class ToolGroup(models.Model):
    """Tools that attach to an agent as one."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    description = models.TextField(_("description"), blank=True)
    tools = models.ManyToManyField(
        ToolRecord, verbose_name=_("tools"), related_name="groups", blank=True
    )

    class Meta:
        ordering = ["name"]
        verbose_name = _("tool group")
        verbose_name_plural = _("tool groups")

    def __str__(self) -> str:
        return self.name


class SyncMark(models.Model):
    """Remembers what a sync once created, so that it never brings back what staff deleted."""

    key = models.CharField(max_length=120, unique=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key
