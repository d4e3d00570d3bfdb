"""Imports the built-in tools. Each registers itself through the signal, like anyone else's."""

from importlib import import_module
from pkgutil import iter_modules

from aitools import builtin

for module in iter_modules(builtin.__path__, prefix=f"{builtin.__name__}."):
    import_module(module.name)
