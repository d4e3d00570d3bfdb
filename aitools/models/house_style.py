from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _


class HouseStyle(models.Model):
    """How the site writes in one language, or in all of them."""

    # No choices here, or each site's LANGUAGES would need a migration.
    language = models.CharField(_("language"), max_length=15, blank=True, unique=True)
    rules = models.TextField(
        _("rules"),
        blank=True,
        max_length=8000,
        help_text=_("Tone, spelling and form of address, as you would tell a new colleague."),
    )

    class Meta:
        ordering = ["language"]
        verbose_name = _("house style")
        verbose_name_plural = _("house styles")

    def __str__(self) -> str:
        if not self.language:
            return str(_("All languages"))
        return str(_(dict(settings.LANGUAGES).get(self.language, self.language)))


class GlossaryTerm(models.Model):
    """What a word of any other language becomes in the language of its house style."""

    style = models.ForeignKey(HouseStyle, on_delete=models.CASCADE, related_name="terms")
    term = models.CharField(
        _("term"), max_length=100, help_text=_("As it stands in the text to be translated.")
    )
    translation = models.CharField(
        _("translation"),
        max_length=100,
        blank=True,
        help_text=_("Leave it empty for a name that is never translated."),
    )
    note = models.CharField(_("note"), max_length=200, blank=True)

    class Meta:
        ordering = ["term"]
        verbose_name = _("glossary term")
        verbose_name_plural = _("glossary")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                "style",
                Lower("term"),
                name="aitools_term_once",
                violation_error_message=_("A term can be in a glossary only once."),
            )
        ]

    def __str__(self) -> str:
        return f"{self.term} → {self.required}"

    @property
    def required(self) -> str:
        """What a translation has to say."""
        return self.translation or self.term
