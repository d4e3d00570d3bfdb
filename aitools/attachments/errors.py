from importlib.util import find_spec

from django.utils.translation import gettext as _


class UnreadableFile(Exception):
    """The text names the cause, for the user."""


def require_extra(module: str) -> None:
    if not find_spec(module):
        message = _("To read such files, an administrator must install %s.")
        raise UnreadableFile(message % "django-aitools[documents]")
