"""Shows calls in a terminal and asks for approval there."""

import json
import re
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _

from aitools.calls.approval import Decision
from aitools.diff import Piece, compare
from aitools.models import Call
from aitools.tools.change import Change

# Escape sequences and direction overrides could redraw or reorder a diff.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def find_user(name: str) -> Any:
    model = get_user_model()
    user = model._default_manager.filter(**{model.USERNAME_FIELD: name}).first()
    if not (user and user.is_active):
        raise CommandError(_("There is no active user “%s”.") % name)
    return user


def printable(text: object) -> str:
    return _CONTROLS.sub("\ufffd", str(text).replace("\r\n", "\n"))


class ApprovingCommand(BaseCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", required=True, help="Act with this user's rights.")
        parser.add_argument("--agent", help="The name of an agent.")
        parser.add_argument("--yes", action="store_true", help="Approve every change unasked.")

    def ask_about(self, call: Call, *, yes: bool) -> Decision:
        """Anything but a yes is a no, and the model reads it as the reason."""
        self.stderr.write(printable(call.tool_name), self.style.MIGRATE_HEADING)
        for change in call.get_preview():
            self.stderr.write(self._described(change), str)
        if not call.preview:
            self.stderr.write(printable(as_json(call.arguments)), str)
        answer = "y" if yes else (self.read(_("Approve? [y/N, or a reason for no] ")) or "")
        approve = answer.lower() in ("y", "yes")
        return Decision(call.pk, approve, "" if answer.lower() in ("n", "no") else answer)

    def read(self, question: str) -> str | None:
        """None at the end of the input."""
        self.stderr.write(question, str, ending="")
        self.stderr.flush()
        try:
            return input().strip()
        except EOFError:
            return None

    def _described(self, change: Change) -> str:
        diff = compare(change)
        where = {True: _("goes live"), False: _("draft"), None: ""}[change.live]
        lines = [printable(f"{change.label} ({where})" if where else change.label)]
        lines += [printable(change.note), self._marked(diff.pieces)]
        if diff.markup_changed:
            lines.append(self._marked(diff.source))
        return "\n".join(filter(None, lines))

    def _marked(self, pieces: list[Piece]) -> str:
        forms = {
            "same": "{}",
            "folded": " … ",
            "removed": self.style.ERROR("[-{}-]"),
            "added": self.style.SUCCESS("{{+{}+}}"),
        }
        return "".join(forms[piece.kind].format(printable(piece.text)) for piece in pieces)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
