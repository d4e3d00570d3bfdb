"""What the CMS's own views tell a plugin's admin, and learn from it, through private names."""

import copy
from typing import Any

from cms.models import CMSPlugin, Placeholder

_PLACE = ("language", "placeholder", "parent", "plugin_type", "position")


def tell_place(plugin_admin: Any, spot: CMSPlugin) -> None:
    """Where a new plugin goes. Its form and `save_form` read that from the admin."""
    plugin_admin._cms_initial_attributes = {name: getattr(spot, name) for name in _PLACE}


def operation_token(plugin_admin: Any) -> str:
    """Ties the signal after a save to the one that `save_model` has sent before it."""
    return plugin_admin._operation_token


def without_cache(placeholder: Placeholder) -> Placeholder:
    """Saving a plugin drops every cached page, although visitors never see a draft."""
    quiet = copy.copy(placeholder)
    quiet.clear_cache = lambda *args, **kwargs: None
    return quiet
