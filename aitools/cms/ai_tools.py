from typing import Any

from django.apps import apps
from django.dispatch import receiver

from aitools import Tool, register_argument_labels, register_tools
from aitools.cms import publishing
from aitools.cms.argument_labels import ARGUMENT_LABELS
from aitools.cms.audits.tool import AuditSite
from aitools.cms.categories.tools import CreateCategory, GetCategories
from aitools.cms.change_sets.starting import StartChangeSet
from aitools.cms.change_sets.tools import ApplyChangeItem, PublishChangeSet
from aitools.cms.chunks.create import CreateChunk
from aitools.cms.chunks.edit import EditChunk
from aitools.cms.chunks.read import GetChunks
from aitools.cms.grounding.correct import CorrectSentence
from aitools.cms.grounding.find import FindSentences
from aitools.cms.plugins.tools import (
    AddPlugin,
    ChangePlugin,
    CopyPlugins,
    GetPluginTypes,
    MovePlugin,
    RemovePlugin,
)
from aitools.cms.replacing.tool import ReplaceText
from aitools.cms.resources.create import CreateResource
from aitools.cms.resources.delete import DeleteResource
from aitools.cms.resources.edit import EditResource
from aitools.cms.resources.move import MoveResource
from aitools.cms.resources.read import GetResourceDetail, GetResources
from aitools.cms.translation import TranslateResource

register_argument_labels(ARGUMENT_LABELS)


@receiver(register_tools)
def content_tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    return [
        GetResources,
        GetResourceDetail,
        AuditSite,
        CreateResource,
        EditResource,
        GetChunks,
        CreateChunk,
        EditChunk,
        ReplaceText,
        MoveResource,
        DeleteResource,
        publishing.PublishResource,
        publishing.PublishChunk,
        publishing.UnpublishResource,
        publishing.UnpublishChunk,
        GetCategories,
        CreateCategory,
        TranslateResource,
        StartChangeSet,
        ApplyChangeItem,
        PublishChangeSet,
        GetPluginTypes,
        AddPlugin,
        CopyPlugins,
        ChangePlugin,
        MovePlugin,
        RemovePlugin,
        FindSentences,
        CorrectSentence,
    ]


@receiver(register_tools)
def picture_tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    if not apps.is_installed("filer"):
        return []
    from aitools.cms.pictures import add, edit, generate, read

    return [read.GetImages, read.ViewImage, add.AddImage, edit.EditImage, generate.GenerateImage]
