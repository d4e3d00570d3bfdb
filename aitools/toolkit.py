"""What the built-in tools need from the core beyond `aitools`. Import it once the apps are loaded.

docs/reference/tool-api.md introduces the most useful names.
"""

from aitools.attachments.documents import is_document, read_document, require_file_size
from aitools.attachments.errors import UnreadableFile
from aitools.attachments.for_tools import (
    Picture,
    attach_picture,
    attached_html,
    attached_picture,
    attached_text,
    show_picture,
)
from aitools.attachments.photos import prepare_photo
from aitools.calls.access import may_chat
from aitools.calls.second_person import require_no_second_person
from aitools.diff import readable_text, shown_change
from aitools.handovers.display import keep_unsent
from aitools.handovers.handing import Envelope, conclude_subject, hand_over_subject, hand_over_undo
from aitools.preview.rehearsal import is_rehearsing, rehearsal, scratch_caches
from aitools.preview.subjects import Drawing, Showable, Side, Subject
from aitools.preview.viewer import PagePreview, preview_response
from aitools.runs.accounting import count_usage
from aitools.runs.background import has_worker, new_background_run
from aitools.runs.limits import require_quota
from aitools.runs.runners import dispatch as dispatch_run
from aitools.tools.change import reference_to, resolve_reference
from aitools.tools.locks import lock_targets
from aitools.tools.schemas import field_errors
from aitools.tools.secret_fields import is_secret

__all__ = [
    "Drawing",
    "Envelope",
    "PagePreview",
    "Picture",
    "Showable",
    "Side",
    "Subject",
    "UnreadableFile",
    "attach_picture",
    "attached_html",
    "attached_picture",
    "attached_text",
    "conclude_subject",
    "count_usage",
    "dispatch_run",
    "field_errors",
    "hand_over_subject",
    "hand_over_undo",
    "has_worker",
    "is_document",
    "is_rehearsing",
    "is_secret",
    "keep_unsent",
    "lock_targets",
    "may_chat",
    "new_background_run",
    "prepare_photo",
    "preview_response",
    "read_document",
    "readable_text",
    "reference_to",
    "rehearsal",
    "require_file_size",
    "require_no_second_person",
    "require_quota",
    "resolve_reference",
    "scratch_caches",
    "show_picture",
    "shown_change",
]
