"""Tools for the files below a root that settings allow."""

from typing import Any

from django.dispatch import receiver

from aitools import Tool, register_tools
from aitools.builtin.files.reading import (
    FileExists,
    GetFileMetadata,
    GetFileUrl,
    ListFiles,
    ReadFile,
)
from aitools.builtin.files.writing import CopyFile, DeleteFile, MoveFile, WriteFile


@receiver(register_tools)
def file_tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    reading = [ListFiles, ReadFile, FileExists, GetFileMetadata, GetFileUrl]
    return [*reading, WriteFile, CopyFile, MoveFile, DeleteFile]
