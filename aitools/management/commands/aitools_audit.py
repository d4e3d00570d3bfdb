from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.core.management import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_email
from django.utils.translation import gettext as _
from django.utils.translation import override

from aitools import ToolContext, ToolError
from aitools.management.terminal import find_user, printable
from aitools.toolkit import may_chat


class Command(BaseCommand):
    help = "Prints or mails the site's health report, as a user would see it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", required=True, help="Report what this user may see.")
        parser.add_argument("--check", action="append", help="Only this check. May be repeated.")
        parser.add_argument("--parent", help="Only this page and those below it.")
        parser.add_argument("--language", help="Only the content in this language.")
        parser.add_argument("--site", type=int, help="The id of a site other than SITE_ID.")
        parser.add_argument("--rows", type=int, default=50, help="The most rows of each check.")
        parser.add_argument(
            "--mail", nargs="*", metavar="ADDRESS", help="Mail it, by default to the user."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not apps.is_installed("aitools.cms"):
            raise CommandError("Audits need aitools.cms in INSTALLED_APPS.")
        from aitools.cms.audits.checks import CHECKS, get_check
        from aitools.cms.audits.findings import Scope
        from aitools.cms.audits.report import write_report

        context = _context(options["user"], options["site"])
        recipients = _recipients(options["mail"], context.user)
        try:
            with override(settings.LANGUAGE_CODE):
                checks = [get_check(name) for name in options["check"] or CHECKS]
                report = write_report(
                    checks, Scope.from_arguments(options, context), options["rows"]
                )
        except ToolError as error:
            raise CommandError(printable(f"{error} {error.details or ''}".strip())) from None
        if recipients:
            send_mail(report.subject, report.text, None, recipients)
        else:
            self.stdout.write(printable(f"{report.subject}\n\n{report.text}"))


def _context(name: str, site_id: int | None) -> ToolContext:
    context = ToolContext(user=find_user(name))
    if not may_chat(context.user):
        raise CommandError(_("“%s” may not use the assistant.") % name)
    context.site_id = site_id or context.site_id
    if not apps.get_model("sites", "Site").objects.filter(pk=context.site_id).exists():
        raise CommandError(_("There is no such site. Give its id with --site."))
    return context


def _recipients(given: list[str] | None, user: Any) -> list[str]:
    addresses = [] if given is None else given or [getattr(user, user.get_email_field_name(), "")]
    for address in addresses:
        try:
            validate_email(address)
        except ValidationError:
            message = _("“%s” is not a mail address. Give one after --mail.")
            raise CommandError(message % printable(address)) from None
    return addresses
