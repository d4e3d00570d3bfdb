"""Builds and inspects CMS content the way the CMS itself does, without the tools."""

import warnings

from cms.api import add_plugin, create_page, create_page_content
from django.test import Client
from django.utils.translation import get_language, override
from djangocms_alias.models import Alias, AliasContent, Category
from djangocms_text.models import Text
from djangocms_text.utils import plugin_to_tag
from djangocms_versioning import versionables
from djangocms_versioning.models import Version

EDIT = (
    "cms.change_page",
    "djangocms_alias.change_aliascontent",
    "djangocms_text.change_text",
    "djangocms_text.add_text",
    "djangocms_text.delete_text",
)
CREATE = ("cms.add_page", "djangocms_alias.add_alias")
PUBLISH = ("cms.publish_page",)


def contents(owner, language="en"):
    return (
        versionables.for_grouper(owner).for_grouper(owner).filter(language=language).order_by("pk")
    )


def version(owner, state="draft", language="en"):
    content = contents(owner, language).filter(versions__state=state).last()
    return content and Version.objects.get_for_content(content)


def states(owner, language="en"):
    return list(contents(owner, language).values_list("versions__state", flat=True))


def texts(owner, state="draft", language="en"):
    placeholders = version(owner, state, language).content.placeholders.all()
    return list(
        Text.objects.filter(placeholder__in=placeholders).order_by("placeholder", "position")
    )


def bodies(owner, state="draft", language="en"):
    return [text.body for text in texts(owner, state, language)]


def slot(owner, state="draft", language="en"):
    return version(owner, state, language).content.placeholders.order_by("pk").first()


def visit(path):
    """What an anonymous visitor gets: staff would bypass the caches."""
    # A request leaves its language active.
    with override(get_language()):
        response = Client().get(path)
    return response.content.decode() if response.status_code == 200 else response.status_code


class Builder:
    def __init__(self, author):
        self.author = author

    def page(self, title, *html, publish=True, template="tests/page.html", language="en", **more):
        more = {"in_navigation": True, **more}
        if more.get("parent"):
            more["parent"] = more["parent"].reload()
        page = create_page(title, template, language, created_by=self.author, **more)
        return self.fill(page, html, language, publish).reload()

    def translation(self, page, language, title, *html, publish=True):
        create_page_content(language, title, page, created_by=self.author)
        return self.fill(page, html, language, publish)

    def chunk(self, name, *html, publish=True, static_code=None, language="en"):
        category = Category.objects.order_by("pk").first() or Category.objects.create(
            name="General"
        )
        alias = Alias.objects.create(category=category, static_code=static_code)
        manager = AliasContent.objects.with_user(self.author)
        manager.create(alias=alias, name=name, language=language).get_placeholders()
        return self.fill(alias, html, language, publish)

    def place(self, chunk, owner, state="published"):
        return add_plugin(slot(owner, state), "Alias", "en", alias=chunk)

    def embed_link(self, text, name="our partner"):
        """Put a link plugin where the text says LINK."""
        link = {"external_link": "https://example.com/partner"}
        child = add_plugin(text.placeholder, "LinkPlugin", "en", target=text, name=name, link=link)
        text.body = text.body.replace("LINK", plugin_to_tag(child), 1)
        text.save()

    def edit(self, owner, html=None, user=None, index=0, **fields):
        """Change the draft by hand, making one if need be."""
        with warnings.catch_warnings(action="ignore"):
            draft = version(owner) or version(owner, "published").copy(user or self.author)
        if fields:
            draft.content.update(**fields)
        if html is not None:
            text = texts(owner)[index]
            text.body = html
            text.save()

    def publish(self, owner, language="en"):
        version(owner, "draft", language).publish(self.author)

    def fill(self, owner, html, language, publish):
        for body in html:
            add_plugin(slot(owner, "draft", language), "TextPlugin", language, body=body)
        if publish:
            self.publish(owner, language)
        return owner
