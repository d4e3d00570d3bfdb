"""Puts a conversation's documents and pictures into the messages that the model gets."""

import json
from collections import defaultdict
from typing import Any

from django.db.models import QuerySet

from aitools.models import Call, Run, Upload
from aitools.providers import Image, UserMessage
from aitools.runs.fitting import CHARACTERS_PER_TOKEN

# As many as one message can have.
IMAGES_SENT = 4
_WHOLE_UP_TO = 100 * 1024
_FIRST_PART = 16_000
_READ_ON = (
    "This is only the start. read_attachment gives the rest. If you do not read it all, say so."
)


def files_of(run: Run) -> QuerySet[Upload]:
    return Upload.objects.filter(message__conversation=run.conversation, message__run__lte=run.pk)


def files_by_message(run: Run, parent: Call | None) -> dict[int, list[Upload]]:
    """Old images come with empty `data`: theirs is never read from the database."""
    rows = files_of(run).filter(message__parent=parent)
    uploads = list(rows.defer("data", "for_pages"))
    images = [upload.pk for upload in uploads if upload.is_picture]
    wanted = rows.exclude(pk__in=images[:-IMAGES_SENT])
    data = dict(wanted.values_list("pk", "data")) if uploads else {}
    by_message = defaultdict(list)
    for upload in uploads:
        upload.data = bytes(data.get(upload.pk, b""))
        by_message[upload.message_id].append(upload)
    return by_message


def files_message(uploads: list[Upload], context_tokens: int) -> UserMessage:
    """Its documents share half of the model's context. Of a longer one, the start is given."""
    documents = sum(not upload.is_picture for upload in uploads)
    share = context_tokens * CHARACTERS_PER_TOKEN // 2 // max(documents, 1)
    room = min(max(share, Upload.SHORT_TEXT), _WHOLE_UP_TO)
    parts, images = [], []
    for upload in uploads:
        name = as_json(upload.name)
        if not upload.is_picture:
            parts.append(f"Attached file: {as_json(_document(upload, room))}")
        elif upload.data:
            parts.append(f"{'Attached image' if upload.is_attachment else 'Image'}: {name}")
            images.append(Image(media_type=upload.media_type, data=bytes(upload.data)))
        else:
            parts.append(f"[The image {name} was left out to save space. Ask for it if needed.]")
    return UserMessage(text="\n\n".join(parts), images=images)


def _document(upload: Upload, room: int) -> dict[str, Any]:
    text = bytes(upload.data).decode()
    if len(text) <= room:
        return {"name": upload.name, "content": text}
    start = text[: min(room, _FIRST_PART)]
    rest = {"characters": len(text), "next_offset": len(start), "note": _READ_ON}
    return {"name": upload.name, "content": start, **rest}


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
