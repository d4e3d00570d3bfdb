from aitools.cms.content.documents import Document
from aitools.cms.text.markup import readable
from tests.cms.site import version

LINK = {"name": "Partner", "link": "https://example.com/"}
PLUGIN_RIGHTS = [
    f"{app}.{action}_{model}"
    for action in ("add", "change", "delete")
    for app, model in [
        ("cms", "cmsplugin"),
        ("djangocms_alias", "aliasplugin"),
        ("djangocms_link", "link"),
        ("djangocms_text", "text"),
        ("pluginapp", "offer"),
    ]
]


def plugins(owner, state="draft", language="en"):
    tree = Document(version(owner, state, language).content).tree()
    return {address: block.plugin for address, block in tree.items()}


def layout(owner, state="draft", language="en"):
    """A word for each plugin, with a dash for each level, and a bar before the sidebar."""
    words, depths = [], {None: -1}
    for address, plugin in plugins(owner, state, language).items():
        depths[plugin.pk] = depths[plugin.parent_id] + 1
        own = (getattr(plugin, name, "") for name in ("body", "headline", "name"))
        word = readable(next(filter(None, own), plugin.get_plugin_name()))
        words += ["|"] * (address == "sidebar:1") + ["-" * depths[plugin.pk] + word]
    return words
