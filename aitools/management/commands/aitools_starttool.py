import ast
import re
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from django.apps import apps
from django.core.management import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _

from aitools.tools.registry import NAME_PATTERN, get_registry

IMPORTS = {
    "aitools": ["Tool", "ToolContext", "ToolError", "register_tools"],
    "django.dispatch": ["receiver"],
}


class Command(BaseCommand):
    help = "Add a working tool, its registration and a test to an app."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("app", help="The label of an installed app.")
        parser.add_argument("name", help="The tool's name, such as count_words.")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["name"]
        try:
            app = apps.get_app_config(options["app"])
        except LookupError as error:
            raise CommandError(error) from error
        if not re.match(NAME_PATTERN, name):
            raise CommandError(_("Use up to 64 lower-case letters, digits and _, a letter first."))
        if name in get_registry().classes:
            raise CommandError(_("There is a tool “%s” already.") % name)
        tools, test = _paths(Path(app.path), name)
        if test.exists():
            raise CommandError(_("%s exists already.") % test)
        # The suffix keeps the class apart from a model of the same name, and from keywords.
        class_name = f"{name.title().replace('_', '')}Tool"
        words = {"name": name, "class_name": class_name, "module": app.name, "app_label": app.label}
        source = tools.read_text("utf-8") if tools.exists() else ""
        if re.search(rf"\b({class_name}|register_{name})\b", source) or name == "tools":
            raise CommandError(_("That name would clash with another in %s.") % tools)
        tools.write_text(f"{_with_imports(source, tools)}\n\n\n{_render('tool', words)}", "utf-8")
        test.write_text(_render("test", words), "utf-8")
        report = _(
            "Wrote %(tools)s and %(test)s.\n"
            "Run the test with: python manage.py test %(module)s\n"
            "Then enable “%(name)s” under Tools in the admin, and attach it to an agent."
        )
        self.stdout.write(report % {"tools": tools, "test": test, **words})


def _paths(app: Path, name: str) -> tuple[Path, Path]:
    package, tests = app / "ai_tools" / "__init__.py", app / "tests"
    tools = package if package.exists() else app / "ai_tools.py"
    return tools, (tests if tests.is_dir() else app) / f"test_{name}.py"


def _render(template: str, words: dict[str, str]) -> str:
    text = (files("aitools.management") / "starttool" / f"{template}.py-tpl").read_text("utf-8")
    return Template(text).substitute(words)


def _with_imports(source: str, path: Path) -> str:
    """The source, with the imports that it lacks below those that it has."""
    try:
        statements = ast.parse(source).body
    except SyntaxError as error:
        raise CommandError(f"{path}: {error}") from error
    imports = [s for s in statements if isinstance(s, ast.Import | ast.ImportFrom)]
    present = {alias.asname or alias.name for statement in imports for alias in statement.names}
    added = [
        f"from {module} import {', '.join(missing)}"
        for module, names in IMPORTS.items()
        if (missing := [name for name in names if name not in present])
    ]
    lines = source.rstrip().split("\n") if source.strip() else []
    end = (imports[-1].end_lineno or 0) if imports else len(lines)
    return "\n".join([*lines[:end], *added, *lines[end:]])
