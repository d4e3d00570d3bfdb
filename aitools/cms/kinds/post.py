"""The posts of djangocms-stories. Like a site's own kind, this uses only the public names."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any

from cms.models import CMSPlugin
from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import override
from djangocms_stories.cms_appconfig import StoriesConfig
from djangocms_stories.models import Post, PostContent
from menus.menu_pool import menu_pool

from aitools import Denied, ToolContext, ToolError
from aitools.cms.content.kinds import ContentKind, NewContent
from aitools.cms.kinds import post_settings


class PostKind(ContentKind):
    name = "post"
    model = PostContent
    fields = ("title", "subtitle", "abstract", "post_text", "meta_title", "meta_description")
    settings = ("slug", *post_settings.NAMES)
    copied_fields = ("subtitle", "abstract", "post_text", "picture", "categories", "tags")

    def visible(self, context: ToolContext) -> QuerySet:
        posts = Post.objects.filter(Q(sites=None) | Q(sites=context.site_id))
        # Stories' way to keep a user to some of the sites.
        if allowed := hasattr(context.user, "get_sites") and context.user.get_sites():
            posts = posts.filter(sites__in=allowed)
        return super().visible(context).filter(post__in=posts.order_by().values("pk"))

    def slots(self, content: Any) -> list[str]:
        config = content.post.app_config
        return super().slots(content) if not config or config.use_placeholder else []

    def address(self, content: Any) -> str:
        post = content.post
        needs_category = post.app_config and "category" in post.app_config.url_patterns
        if not post.app_config or (needs_category and not post.categories.exists()):
            return ""
        return post.get_absolute_url(content.language) if post.get_content(content.language) else ""

    def shown_at(self, address: Any, request: Any) -> Any:
        match = address.match
        if match.url_name == "post-detail":
            own = {"slug": match.kwargs.get("slug"), "post__app_config__namespace": match.namespace}
            return PostContent.objects.filter(**own, language=address.language).first()
        if (
            match.url_name == "djangocms_stories_post_change"
            and match.kwargs["object_id"].isdecimal()
        ):
            language = address.query.get("language", address.language)
            return self.current().filter(post=match.kwargs["object_id"], language=language).first()
        return None

    def address_key(self, match: Any) -> str | None:
        return match.kwargs.get("slug") if match.url_name == "post-detail" else None

    def listing(self, contents: QuerySet) -> QuerySet:
        return super().listing(contents).select_related("post__app_config")

    def describe(self, content: Any) -> dict[str, Any]:
        return {"slug": content.slug, "date": content.post.date.date().isoformat()}

    def form_field(self, name: str) -> Any:
        is_shared = name in post_settings.NAMES
        return post_settings.form_field(name) if is_shared else super().form_field(name)

    def field_value(self, content: Any, name: str) -> Any:
        is_shared = name in post_settings.NAMES
        return post_settings.read(content.post, name) if is_shared else getattr(content, name)

    def at_once_note(self, content: Any, name: str) -> str:
        live = PostContent.objects.filter(post=content.post.pk)
        if name not in post_settings.NAMES or not (content.pk and live.exists()):
            return ""
        note = _("All its versions and languages share this, so visitors see it at once.")
        part = {"date": "date", "categories": "category"}.get(name)
        if part and content.post.app_config and part in content.post.app_config.url_patterns:
            return f"{note} {_('Its address depends on this, and may change too.')}"
        return note

    def field_note(self, content: Any, name: str, value: Any) -> str:
        if name == "date" and content.post.date_featured:
            return _("The post has a featured date, which visitors see instead.")
        return ""

    def save_fields(self, content: Any, context: ToolContext) -> None:
        given = vars(content)
        if shared := {name: given.pop(name) for name in post_settings.NAMES if name in given}:
            post_settings.save(content.post_id, shared)
        content.save()

    def clean_field(self, content: Any, name: str, value: Any, context: ToolContext) -> Any:
        is_shared = name in post_settings.NAMES
        # The fields are in the form of the post, and the blocks belong to its content.
        if (content.pk or is_shared) and not context.user.has_perm("djangocms_stories.change_post"):
            raise Denied(_("You may not change this content."))
        if is_shared:
            try:
                return post_settings.clean(content.post, name, value, context)
            except ValidationError as error:
                raise ToolError(f"{name}: {' '.join(error.messages)}") from None
        value = super().clean_field(content, name, value, context)
        if name == "slug" and value != content.slug and value in self._slugs_beside(content):
            raise ToolError(_("Another post has the slug “%s”. Change the slug.") % value)
        return value

    def plan_new(
        self, values: dict[str, Any], language: str, context: ToolContext, earlier: list[NewContent]
    ) -> NewContent:
        if not self.allows(context.user, "add"):
            raise Denied(_("You may not add this kind of content."))
        original, blog = values.get("copy_of"), values.get("parent")
        config = (original and not blog and original.post.app_config) or _find_blog(blog)
        post = Post(app_config=config, author=context.user if config.set_author else None)
        if not config.use_placeholder and values.get("content", "").strip():
            values["post_text"] = values["blocks"].pop(0)["fields"]["body"]
        taken = [new.content.slug for new in earlier if isinstance(new.content, PostContent)]
        new = self._with_slug(self.plan_content(post, values, language, context), taken)
        if original:
            new.save = partial(_save_on_sites_of, original.post, new.save)
        return new

    def plan_translation(
        self, source: Any, values: dict[str, Any], language: str, context: ToolContext
    ) -> NewContent:
        if not context.user.has_perm("djangocms_stories.change_post"):
            raise Denied(_("You may not add a language to this content."))
        return self._with_slug(super().plan_translation(source, values, language, context))

    def check_publishing(self, content: Any) -> None:
        live = PostContent.objects.filter(language=content.language, slug=content.slug)
        if (
            live.filter(post__app_config=content.post.app_config)
            .exclude(post=content.post)
            .exists()
        ):
            raise ToolError(_("Another post has the slug “%s”. Change the slug.") % content.slug)

    def plugins_showing(self, owners: Sequence[Any]) -> QuerySet:
        return CMSPlugin.objects.filter(plugin_type__startswith="Blog")

    def clear_caches(self, owners: Sequence[Any]) -> None:
        menu_pool.clear(all=True)
        for post in Post.objects.filter(
            pk__in=[each.pk for each in owners], app_config__isnull=False
        ):
            for language, __ in settings.LANGUAGES:
                with override(language):
                    cache.delete(post.get_cache_key(language, "feed"))

    def arrangement(self, owner: Any) -> Any:
        # Stories sets the date by itself when a post is first published.
        names = (
            "app_config_id",
            "author_id",
            "main_image_id",
            "date_featured",
            "date_published_end",
        )
        related = (owner.categories, owner.tags, owner.sites, owner.related)
        ids = [sorted(each.values_list("pk", flat=True)) for each in related]
        return [*(str(getattr(owner, name)) for name in names), *ids]

    def _slugs_beside(self, content: Any) -> set[str]:
        others = self.current().filter(language=content.language).exclude(post=content.post.pk)
        return set(others.values_list("slug", flat=True))

    def _with_slug(self, new: NewContent, planned: Sequence[str] = ()) -> NewContent:
        content, taken = new.content, {*self._slugs_beside(new.content), *planned}
        if not content.slug or content.slug in planned:
            allows_unicode = self.form_field("slug").allow_unicode
            base = (
                content.slug or slugify(content.title, allow_unicode=allows_unicode)[:60] or "post"
            )
            slugs = (base if number == 1 else f"{base}-{number}" for number in count(1))
            content.slug = next(slug for slug in slugs if slug not in taken)
        new.facts[str(self.form_field("slug").label)] = new.details["slug"] = content.slug
        return new


def _save_on_sites_of(original: Post, save: Callable[[], Any]) -> Any:
    content = save()
    content.post.sites.set(original.sites.all())
    return content


def _find_blog(name: str | int | None) -> StoriesConfig:
    """By its namespace or title. A site with one blog needs neither."""
    blogs = list(StoriesConfig.objects.order_by("pk"))
    if len(blogs) > 1:
        wanted = str(name or "").strip("/ ").casefold()
        titles = {
            each: each.safe_translation_getter("app_title", "", any_language=True) for each in blogs
        }
        if named := [b for b in blogs if wanted in (b.namespace.casefold(), titles[b].casefold())]:
            return named[0]
        raise ToolError(_("Give the blog as parent."), blogs=[each.namespace for each in blogs])
    if not blogs:
        raise ToolError(_("This site has no blog yet."))
    return blogs[0]
