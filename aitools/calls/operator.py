"""A stand-in user with every right."""

from typing import Any

from django.contrib.auth.models import AnonymousUser


class Operator(AnonymousUser):
    """Whoever runs a command with no --user, or a check of the set-up. No tool runs as them."""

    is_active = is_staff = is_superuser = True  # type: ignore[assignment]

    def has_perm(self, perm: str, obj: Any = None) -> bool:
        return True
