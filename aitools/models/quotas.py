from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _


class Quota(models.Model):
    """Tokens and money that one person may use in a day.

    A user's own quota wins, then the largest of their groups', then the one that names nobody.
    Tokens and money are settled apart, each among the quotas that set it.
    """

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL,
        verbose_name=_("user"),
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="+",
    )
    group = models.OneToOneField(
        "auth.Group",
        verbose_name=_("group"),
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text=_("Applies to each member. With no user and no group, it is for everyone else."),
    )
    daily_tokens = models.PositiveBigIntegerField(_("tokens a day"), null=True, blank=True)
    daily_cost = models.DecimalField(
        _("money a day"),
        max_digits=10,
        decimal_places=2,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
    )

    class Meta:
        verbose_name = _("quota")
        verbose_name_plural = _("quotas")
        constraints = [
            models.CheckConstraint(
                condition=models.Q(user__isnull=True) | models.Q(group__isnull=True),
                name="aitools_quota_user_or_group",
                violation_error_message=_("Choose a user or a group, not both."),
            ),
            models.CheckConstraint(
                condition=models.Q(daily_tokens__isnull=False) | models.Q(daily_cost__isnull=False),
                name="aitools_quota_has_limit",
                violation_error_message=_("Give tokens, money or both."),
            ),
        ]

    def __str__(self) -> str:
        return str(self.user or self.group or _("Everyone else"))
