"""Reads a case's page or chunk from the CMS's own models."""

from cms.models import CMSPlugin, PageContent
from djangocms_alias.models import AliasContent


def content(name, state=None):
    """In that state, or else the draft, or else the live version. None if there is none."""
    for each in [state] if state else ["draft", "published"]:
        for model, field in (PageContent, "title"), (AliasContent, "name"):
            if found := model.admin_manager.filter(**{field: name}, versions__state=each).first():
                return found
    return None


def blocks(name, state=None):
    plugins = CMSPlugin.objects.filter(placeholder__in=content(name, state).placeholders.all())
    return [_describe(plugin.get_bound_plugin()) for plugin in plugins.order_by("position")]


def _describe(plugin):
    if plugin.plugin_type == "LinkPlugin":
        return f"{plugin.name} at {plugin.link['external_link']}"
    if plugin.plugin_type == "Alias":
        return AliasContent.objects.get(alias=plugin.alias).name
    return plugin.body
