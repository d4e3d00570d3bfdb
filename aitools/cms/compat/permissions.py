"""Gets round the CMS's two caches of a user's grants."""

from typing import Any

from cms.cache.permissions import clear_user_permission_cache

from aitools import ToolContext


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
    # The CMS memoises its answers on the user under these names, and offers no way to drop them.
    for name in [name for name in vars(user) if name.startswith("_djangocms_cached_func_")]:
        delattr(user, name)
    user._aitools_grants_are_fresh = True
