from typing import Any

from django.dispatch import receiver

from aitools.cms.resources.create import CreateResource
from aitools.cms.resources.edit import EditResource
from aitools.cms.resources.read import GetResourceDetail, GetResources
from aitools.signals import register_tools
from aitools.tools.base import Tool


@receiver(register_tools)
def content_tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    return [
        GetResources,
        GetResourceDetail,
        CreateResource,
        EditResource,
    ]
