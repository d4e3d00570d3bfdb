"""Turns the blocks of a slot in fixtures/ into plugins."""

from dataclasses import dataclass
from typing import Any

import lxml.html
from cms.api import add_plugin
from cms.models import CMSPlugin, Page, Placeholder
from cms.plugin_pool import plugin_pool
from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest, QueryDict
from django.utils.http import urlencode
from djangocms_alias.models import Alias
from filer.models import Image


@dataclass(frozen=True)
class Blocks:
    author: User
    chunks: dict[str, Alias]
    pictures: dict[str, Image]

    def add(
        self, blocks: list[Any], slot: Placeholder, language: str, parent: CMSPlugin | None = None
    ) -> None:
        for block in blocks:
            if isinstance(block, str):
                add_plugin(slot, "TextPlugin", language, target=parent, body=block)
            elif "chunk" in block:
                add_plugin(
                    slot, "Alias", language, target=parent, alias=self.chunks[block["chunk"]]
                )
            else:
                plugin_type = f"{block['type']}Plugin"
                stored = self._through_the_form(plugin_type, self._fields(block))
                plugin = add_plugin(slot, plugin_type, language, target=parent, **stored)
                self.add(block.get("children", []), slot, language, plugin)

    def _fields(self, block: dict[str, Any]) -> dict[str, Any]:
        fields = {name: block[name] for name in block.keys() - {"type", "children"}}
        if "page" in fields:
            page = Page.objects.get(reverse_id=fields.pop("page"))
            fields["link"] = {"internal_link": f"cms.page:{page.pk}"}
        if "address" in fields:
            fields["link"] = {"external_link": fields.pop("address")}
        if "picture" in fields:
            fields["picture"] = self.pictures[fields["picture"]].pk
        return fields

    def _through_the_form(self, plugin_type: str, fields: dict[str, Any]) -> dict[str, Any]:
        """What the admin stores when a browser posts the component's form with these values.

        A component's template counts on every key of that, also on those that nobody filled.
        """
        plugin = plugin_pool.get_plugin(plugin_type)
        request = HttpRequest()
        request.user = self.author
        form_class = plugin(plugin.model, admin.site).get_form(request)
        widgets = "".join(str(field) for field in form_class(initial=fields))
        shown = lxml.html.fromstring(f"<form>{widgets}</form>")
        # lxml would post "on" for these.
        for empty_choice in shown.xpath("//input[@type='radio' and @value='']"):
            empty_choice.drop_tree()
        form = form_class(QueryDict(urlencode(shown.form_values())))
        if not form.is_valid():
            raise ValueError(f"{plugin_type} does not take {fields}: {form.errors.as_text()}")
        instance = form.save(commit=False)
        return {"config": instance.config, "tag_type": instance.tag_type}
