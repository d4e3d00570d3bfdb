"""Makes the links of a translation lead to the translated pages.

A link that names its page, as "cms.page:5" does, follows the visitor's language by itself. This is
for those that spell out an address.
"""

from collections.abc import Container, Mapping
from html import escape
from typing import Any
from urllib.parse import urlsplit

from aitools import ToolContext
from aitools.cms.content import lookup
from aitools.cms.content.blocks import Block
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import fields_of, is_link
from aitools.cms.content.spelled_links import path_on_site
from aitools.cms.text.links import links_in
from aitools.cms.text.matching import spliced


class TranslatedLinks:
    """`coming` has the targets, such as "cms.page:5", that are about to get this language."""

    def __init__(self, language: str, context: ToolContext, coming: Container[str] = ()) -> None:
        self.language, self.context, self.coming = language, context, coming
        self._found: dict[str, tuple[str, str]] = {}

    def in_html(self, html: str) -> str:
        splices = []
        for link in links_in(html):
            start, end = link.address_span
            if "data-cms-href=" in html[html.rfind("<a ", 0, start) : link.label_span[0]]:
                continue
            address, target = self._translated(link.address)
            if address != link.address:
                splices.append(link.leading_to(address))
            elif target:
                splices.append((end, end + 1, f'" data-cms-href="{escape(target)}"'))
        return spliced(html, splices)

    def in_block(self, block: Block, values: Mapping[str, Any]) -> dict[str, Any]:
        """The new `values` of a block's fields, with the fields that only change a link."""
        found = dict(values)
        for name, field in fields_of(block.type).items():
            old = new = values.get(name, block.values[name])
            if isinstance(old, str) and field.role == "html":
                new = self.in_html(old)
            elif isinstance(old, str) and (field.role == "address" or is_link(field.form_field)):
                new = self._translated(old)[0]
            elif isinstance(old, dict) and isinstance(old.get("external_link"), str):
                new = self._in_link_field(old)
            if new != old:
                found[name] = new
        return found

    def _in_link_field(self, link: dict[str, Any]) -> dict[str, Any]:
        """It names the page where it can, as its form takes no address without a host."""
        address = link["external_link"].strip()
        if not (target := self._linked(address)[1]):
            return link
        if not (parts := urlsplit(address)).query:
            anchor = {"anchor": f"#{parts.fragment}"} if parts.fragment else {}
            return {"internal_link": target, **anchor}
        return {"external_link": self._translated(address)[0]} if parts.scheme else link

    def _translated(self, address: str) -> tuple[str, str]:
        """The address to use and, if the translation is not live, the target to name instead."""
        new_path, target = self._linked(address)
        if not target:
            return address, ""
        parts = urlsplit(address.strip())
        if new_path:
            return parts._replace(path=new_path).geturl(), ""
        # A link that names its page would lose these.
        return address, "" if parts.query or parts.fragment else target

    def _linked(self, address: str) -> tuple[str, str]:
        """The live path and the target of the translation that this address has, if any."""
        if not (path := path_on_site(address, self.context)):
            return "", ""
        if path not in self._found:
            self._found[path] = self._look_up(path)
        return self._found[path]

    def _look_up(self, path: str) -> tuple[str, str]:
        for kind, contents in lookup.visible(self.context).items():
            for content in kind.named(contents, path, self.context):
                if kind.address(content).rstrip("/") != path.rstrip("/"):
                    continue
                linked = Document(content)
                translation = Document.load(linked.owner, self.language)
                if (live := translation and translation.live()) and (
                    address := kind.address(live.content)
                ):
                    return address, linked.target
                return "", linked.target if translation or linked.target in self.coming else ""
        return "", ""
