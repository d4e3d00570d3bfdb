"""Who may see and do what, answered by the CMS's own rules."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from cms import models as cms
from cms.cache.permissions import clear_user_permission_cache
from cms.constants import GRANT_ALL_PERMISSIONS
from cms.utils import page_permissions
from cms.utils.conf import get_cms_setting
from django.db.models import Q
from django.db.models.functions import Left
from django.db.models.lookups import In
from django.utils.translation import gettext as _

from aitools import Denied, ToolContext

NOTHING = Q(pk__in=[])
EVERYTHING = ~NOTHING

# How many levels below its page a grant starts and ends.
_REACH = {
    cms.ACCESS_PAGE: (0, 0),
    cms.ACCESS_CHILDREN: (1, 1),
    cms.ACCESS_PAGE_AND_CHILDREN: (0, 1),
    cms.ACCESS_DESCENDANTS: (1, None),
    cms.ACCESS_PAGE_AND_DESCENDANTS: (0, None),
}


def fresh_user(context: ToolContext) -> Any:
    """The user to ask the CMS about.

    The CMS keeps grants in Django's cache for an hour, where one that another process has revoked
    can live on. They are dropped once for each loaded user, which is once for each call.
    """
    user = context.user
    if not getattr(user, "_aitools_grants_are_fresh", False):
        forget_grants(user)
    return user


def forget_grants(user: Any) -> None:
    """Grants are kept by tree path, so this is also needed after a page has moved."""
    clear_user_permission_cache(user)
    for name in [name for name in vars(user) if name.startswith("_djangocms_cached_func_")]:
        delattr(user, name)
    user._aitools_grants_are_fresh = True


def may_see_page(page: cms.Page, context: ToolContext) -> bool:
    user = fresh_user(context)
    return user.is_staff and page_permissions.user_can_view_page(user, page, page.site)


def may_see_chunks(user: Any) -> bool:
    codenames = ("view_alias", "change_alias", "view_aliascontent", "change_aliascontent")
    return any(user.has_perm(f"djangocms_alias.{codename}") for codename in codenames)


def may_edit_some(user: Any) -> bool:
    permissions = ("cms.change_page", "djangocms_alias.change_aliascontent")
    return user.is_staff and any(map(user.has_perm, permissions))


def require_source(placeholder: cms.Placeholder, context: ToolContext) -> None:
    # Other apps, such as moderation, add their own conditions to these checks.
    user = context.user
    if not (placeholder.has_change_permission(user) and placeholder.check_source(user)):
        raise Denied(_("You may not change this content."))


def viewable(context: ToolContext) -> Q:
    """`may_see_page` as a filter on page contents, whatever the number of pages and grants."""
    user, site = fresh_user(context), context.site
    if not user.is_staff:
        return NOTHING
    if page_permissions.user_can_view_all_pages(user, site):
        return EVERYTHING
    if not get_cms_setting("PERMISSION"):
        return NOTHING
    restrictions = cms.PagePermission.objects.filter(can_view=True, page__site=site)
    restricted = _covered_by(restrictions.values_list("grant_on", "page__path").distinct())
    granted = _covered_by(page_permissions.get_view_perm_tuples(user, site, check_global=False))
    if user.has_perm("cms.change_page"):
        granted |= _covered_by(page_permissions.get_change_perm_tuples(user, site))
    if get_cms_setting("PUBLIC_FOR") in ("all", "staff"):
        return ~restricted | granted
    return restricted & granted


def within(pages: Iterable[cms.Page]) -> Q:
    """A filter on page contents for these pages and all below them."""
    return _covered_by((cms.ACCESS_PAGE_AND_DESCENDANTS, page.path) for page in pages)


def covers(grants: Any, tree_path: str) -> bool:
    """Whether the CMS's grants reach a place in the tree, where no page need exist yet."""
    if grants == GRANT_ALL_PERMISSIONS:
        return True
    return any(cms.PermissionTuple(grant).contains(tree_path) for grant in grants)


def _covered_by(grants: Any) -> Q:
    if grants == GRANT_ALL_PERMISSIONS:
        return EVERYTHING
    # One condition for each kind and depth. One for each grant overflows SQLite's parser.
    groups = defaultdict(list)
    for grant_on, path in grants:
        groups[grant_on, len(path)].append(path)
    covered = NOTHING
    for (grant_on, length), paths in groups.items():
        depth, (first, last) = length // cms.Page.steplen, _REACH[grant_on]
        condition = Q(In(Left("page__path", length), paths), page__depth__gte=depth + first)
        covered |= condition if last is None else condition & Q(page__depth__lte=depth + last)
    return covered
