"""Find, read, create and change tools for any model in the admin, with no code."""

from typing import Any

from django.dispatch import receiver

from aitools import Tool, register_tools
from aitools.builtin.admin_model.tool import AdminModel


@receiver(register_tools)
def tools(sender: Any, **kwargs: Any) -> type[Tool]:
    return AdminModel
