from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from aitools.cms.assisted_versions import AssistedVersion  # noqa: F401
from aitools.cms.audits.models import SiteHealth  # noqa: F401
from aitools.cms.change_sets import models as change_sets  # noqa: F401
from aitools.cms.translation_memory.models import TranslationSource  # noqa: F401

# Stored templates are loaded under this prefix alone, so that no row can shadow a file.
STORED_PREFIX = "db/"
# By name, so that a system check can report a missing app.
CATEGORY = "djangocms_alias.Category"


class CategoryLink(models.Model):
    """Makes a tree of djangocms-alias's flat categories. A category without a link is a root."""

    category = models.OneToOneField(CATEGORY, on_delete=models.CASCADE, related_name="aitools_link")
    parent = models.ForeignKey(
        CATEGORY,
        verbose_name=_("parent category"),
        on_delete=models.CASCADE,
        related_name="aitools_child_links",
    )

    class Meta:
        verbose_name = _("parent category")
        verbose_name_plural = _("parent category")
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.parent)

    def clean(self) -> None:
        others = CategoryLink.objects.exclude(pk=self.pk)
        parents = dict(others.values_list("category_id", "parent_id"))
        ancestor: int | None = self.parent_id
        while ancestor is not None:
            if ancestor == self.category_id:
                raise ValidationError({"parent": _("A category cannot be inside itself.")})
            ancestor = parents.pop(ancestor, None)


class StoredTemplate(models.Model):
    """A page template in the database."""

    name = models.CharField(_("name"), max_length=80, unique=True)
    # Pages and other templates refer to the path, so it stays when the name changes.
    path = models.CharField(_("path"), max_length=100, unique=True, editable=False)
    content = models.TextField(
        _("source"), help_text=_("Django template code. A change is live as soon as it is saved.")
    )
    category = models.ForeignKey(
        CATEGORY,
        verbose_name=_("category"),
        null=True,
        blank=True,
        on_delete=models.PROTECT,
        related_name="aitools_templates",
    )
    modified = models.DateTimeField(_("modified"), auto_now=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("stored template")
        verbose_name_plural = _("stored templates")

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.path = self.path or self.path_for(self.name)
        super().save(*args, **kwargs)

    @staticmethod
    def path_for(name: str) -> str:
        """Both “Landing page” and “landing-page.html” give “db/landing-page.html”."""
        stem = name.removeprefix(STORED_PREFIX).removesuffix(".html").replace("/", " ")
        return f"{STORED_PREFIX}{slugify(stem, allow_unicode=True)[:90]}.html"


class StoredTemplateUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(StoredTemplate, on_delete=models.CASCADE)


class StoredTemplateGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(StoredTemplate, on_delete=models.CASCADE)
