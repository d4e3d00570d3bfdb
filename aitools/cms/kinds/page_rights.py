"""Which pages a user may see, answered by the CMS's own rules but in SQL."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from cms import models as cms
from cms.constants import GRANT_ALL_PERMISSIONS
from cms.utils import page_permissions
from cms.utils.conf import get_cms_setting
from django.db.models import Q
from django.db.models.functions import Left
from django.db.models.lookups import In

from aitools import ToolContext
from aitools.cms.compat.permissions import fresh_user
from aitools.cms.content.text_filters import EVERYTHING, NOTHING

# How many levels below its page a grant starts and ends.
_REACH = {
    cms.ACCESS_PAGE: (0, 0),
    cms.ACCESS_CHILDREN: (1, 1),
    cms.ACCESS_PAGE_AND_CHILDREN: (0, 1),
    cms.ACCESS_DESCENDANTS: (1, None),
    cms.ACCESS_PAGE_AND_DESCENDANTS: (0, None),
}


def viewable(context: ToolContext) -> Q:
    """`user_can_view_page` as a filter on page contents, for any number of pages and grants."""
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


def below(pages: Iterable[cms.Page]) -> Q:
    """A filter on pages for all below these."""
    return _covered_by(((cms.ACCESS_DESCENDANTS, page.path) for page in pages), prefix="")


def covers(grants: Any, tree_path: str) -> bool:
    """Whether the CMS's grants reach a place in the tree, where no page need exist yet."""
    if grants == GRANT_ALL_PERMISSIONS:
        return True
    return any(cms.PermissionTuple(grant).contains(tree_path) for grant in grants)


def _covered_by(grants: Any, prefix: str = "page__") -> Q:
    if grants == GRANT_ALL_PERMISSIONS:
        return EVERYTHING
    # One condition for each kind and depth. One for each grant overflows SQLite's parser.
    groups = defaultdict(list)
    for grant_on, path in grants:
        groups[grant_on, len(path)].append(path)
    covered = NOTHING
    for (grant_on, length), paths in groups.items():
        depth, (first, last) = length // cms.Page.steplen, _REACH[grant_on]
        condition = Q(
            In(Left(f"{prefix}path", length), paths), **{f"{prefix}depth__gte": depth + first}
        )
        covered |= (
            condition if last is None else condition & Q(**{f"{prefix}depth__lte": depth + last})
        )
    return covered
