"""The CMS's own checks before a plugin is written."""

from cms.models import Placeholder
from cms.plugin_pool import plugin_pool
from cms.utils.permissions import has_plugin_permission
from django.utils.translation import gettext as _

from aitools import Denied, ToolContext, ToolError
from aitools.cms.content.plugin_fields import installed_types


def require_plugin_right(context: ToolContext, action: str, plugin_type: str) -> None:
    if plugin_type not in installed_types():
        raise ToolError(_("The plugin type %s is no longer installed.") % plugin_type)
    if not has_plugin_permission(context.user, plugin_type, action):
        messages = {
            "add": _("You may not add “%s” plugins."),
            "change": _("You may not change “%s” plugins."),
            "delete": _("You may not delete “%s” plugins."),
        }
        raise Denied(messages[action] % plugin_pool.get_plugin(plugin_type).name)


def require_source(placeholder: Placeholder, context: ToolContext) -> None:
    # Other apps, such as moderation, add their own conditions to these checks.
    user = context.user
    if not (placeholder.has_change_permission(user) and placeholder.check_source(user)):
        raise Denied(_("You may not change this content."))
