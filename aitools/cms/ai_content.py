"""Registers the kinds and adapters that come with the package."""

from typing import Any

from django.apps import apps
from django.dispatch import receiver
from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy as _

from aitools.cms.api import (
    ContentKind,
    PluginAdapter,
    register_content_kinds,
    register_plugin_adapters,
)
from aitools.cms.kinds.chunk import ChunkKind
from aitools.cms.kinds.page import PageKind


@receiver(register_content_kinds)
def kinds(sender: Any, **kwargs: Any) -> list[type[ContentKind]]:
    found: list[type[ContentKind]] = [PageKind, ChunkKind]
    # Stories can run without versioning, and then has no drafts to write to.
    config = "djangocms_stories.cms_config.StoriesCMSConfig"
    if (
        apps.is_installed("djangocms_stories")
        and import_string(config).djangocms_versioning_enabled
    ):
        found.append(import_string("aitools.cms.kinds.post.PostKind"))
    return found


@receiver(register_plugin_adapters)
def frontend_adapters(sender: Any, **kwargs: Any) -> list[PluginAdapter]:
    return [
        PluginAdapter(plugin_types=["CollapsePlugin"], roles={"collapse_siblings": "setting"}),
        PluginAdapter(
            plugin_types=["ImagePlugin"],
            roles={"attributes.alt": "text", "attributes.title": "text"},
            labels={"attributes.alt": _("Alternative text"), "attributes.title": _("Title")},
        ),
        PluginAdapter(
            plugin_types=["TextLinkPlugin"],
            roles={"attributes.title": "text"},
            labels={"attributes.title": _("Title")},
        ),
        PluginAdapter(
            plugin_types=["GridContainerPlugin", "GridRowPlugin"],
            roles={"plugin_title.title": "text"},
        ),
    ]
