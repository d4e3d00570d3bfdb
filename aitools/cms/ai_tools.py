from typing import Any

from django.dispatch import receiver

from aitools import Tool, register_tools
from aitools.cms import publishing
from aitools.cms.categories.tools import CreateCategory, GetCategories
from aitools.cms.chunks.create import CreateChunk
from aitools.cms.chunks.edit import EditChunk
from aitools.cms.chunks.read import GetChunks
from aitools.cms.plugins.tools import (
    AddPlugin,
    ChangePlugin,
    GetPluginTypes,
    MovePlugin,
    RemovePlugin,
)
from aitools.cms.replacing.tool import ReplaceText
from aitools.cms.resources.create import CreateResource
from aitools.cms.resources.edit import EditResource
from aitools.cms.resources.move import MoveResource
from aitools.cms.resources.read import GetResourceDetail, GetResources
from aitools.cms.stored_templates.reading import GetTemplates
from aitools.cms.stored_templates.tools import CreateTemplate, EditTemplate
from aitools.cms.translation import TranslateResource


@receiver(register_tools)
def content_tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    return [
        GetResources,
        GetResourceDetail,
        CreateResource,
        EditResource,
        GetChunks,
        CreateChunk,
        EditChunk,
        ReplaceText,
        MoveResource,
        publishing.PublishResource,
        publishing.PublishChunk,
        publishing.UnpublishResource,
        publishing.UnpublishChunk,
        GetCategories,
        CreateCategory,
        GetTemplates,
        CreateTemplate,
        EditTemplate,
        TranslateResource,
        GetPluginTypes,
        AddPlugin,
        ChangePlugin,
        MovePlugin,
        RemovePlugin,
    ]
