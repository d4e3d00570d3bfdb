"""What the package imports is declared, and does not merely come with another dependency."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
DEVELOPMENT_EXTRAS = {"bench", "demo", "lint", "test"}
# Imported only on a site that has installed them for its own sake.
OF_THE_HOST = {"django_tasks", "djangocms_frontend", "djangocms_link", "djangocms_stories"}
OF_THE_HOST |= {"filer", "easy_thumbnails"}


def imported_packages():
    for path in (ROOT / "aitools").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_each_direct_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    lines = [line for name in extras.keys() - DEVELOPMENT_EXTRAS for line in extras[name]]
    declared = {
        canonicalize_name(Requirement(line).name) for line in lines + project["dependencies"]
    }
    distributions = packages_distributions()
    undeclared = {
        package
        for package in set(imported_packages())
        - sys.stdlib_module_names
        - OF_THE_HOST
        - {"aitools"}
        if not declared.intersection(map(canonicalize_name, distributions[package]))
    }
    assert undeclared == set()
