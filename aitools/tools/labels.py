"""What people read for the name of an argument. Titles in a schema would cost the model tokens."""

from django.utils.text import capfirst
from django.utils.translation import pgettext_lazy

_LABELS = {
    "append": pgettext_lazy("argument", "Append"),
    "before": pgettext_lazy("argument", "Before"),
    "block": pgettext_lazy("argument", "Block"),
    "blocks": pgettext_lazy("argument", "Blocks"),
    "categories": pgettext_lazy("argument", "Categories"),
    "category": pgettext_lazy("argument", "Category"),
    "chunk": pgettext_lazy("argument", "Chunk"),
    "chunks": pgettext_lazy("argument", "Chunks"),
    "content": pgettext_lazy("argument", "Content"),
    "destination": pgettext_lazy("argument", "Destination"),
    "fields": pgettext_lazy("argument", "Fields"),
    "find": pgettext_lazy("argument", "Find"),
    "ignore_case": pgettext_lazy("argument", "Ignore case"),
    "inside": pgettext_lazy("argument", "Inside"),
    "language": pgettext_lazy("argument", "Language"),
    "menu_title": pgettext_lazy("argument", "Menu title"),
    "meta_description": pgettext_lazy("argument", "Meta description"),
    "name": pgettext_lazy("argument", "Name"),
    "names": pgettext_lazy("argument", "Names"),
    "overwrite": pgettext_lazy("argument", "Overwrite"),
    "page_title": pgettext_lazy("argument", "Page title"),
    "parent": pgettext_lazy("argument", "Parent"),
    "path": pgettext_lazy("argument", "Path"),
    "query": pgettext_lazy("argument", "Query"),
    "replace": pgettext_lazy("argument", "Replace"),
    "resource": pgettext_lazy("argument", "Resource"),
    "resources": pgettext_lazy("argument", "Resources"),
    "slot": pgettext_lazy("argument", "Slot"),
    "source": pgettext_lazy("argument", "Source"),
    "source_language": pgettext_lazy("argument", "Source language"),
    "task": pgettext_lazy("argument", "Task"),
    "template": pgettext_lazy("argument", "Template"),
    "templates": pgettext_lazy("argument", "Templates"),
    "text": pgettext_lazy("argument", "Text"),
    "texts": pgettext_lazy("argument", "Texts"),
    "title": pgettext_lazy("argument", "Title"),
    "top_level": pgettext_lazy("argument", "Top level"),
    "type": pgettext_lazy("argument", "Type"),
}


def argument_label(name: str) -> str:
    return str(_LABELS.get(name) or capfirst(name.replace("_", " ")))
