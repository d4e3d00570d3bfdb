"""Turns the bytes of a file into text, or says why that cannot be done."""

import json
import logging
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from aitools.attachments import converter
from aitools.attachments.errors import UnreadableFile, require_extra
from aitools.text import storable

MAX_FILE_BYTES = 20 * 1024 * 1024
MAX_SECONDS = 60

# Some of these are valid text, but their source is not what anyone wants read.
_DOCUMENT_SUFFIXES = (".pdf", ".docx", ".xlsx", ".pptx", ".rtf", ".doc", ".xls", ".ppt")
_DOCUMENT_STARTS = (b"%PDF-", b"{\\rtf", b"%!PS", b"PK\3\4", b"\xd0\xcf\x11\xe0")
# What Windows, Excel and macOS save. Among all that exist, a short text is often misread.
_ENCODINGS = (
    *(f"utf-{form}" for form in ("16", "16-le", "16-be", "32")),
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5hkscs", "euc_jis_2004", "koi8-r", "mac-roman"),
)

logger = logging.getLogger("aitools")


@dataclass(frozen=True)
class Document:
    text: str
    html: str = ""
    """Unsanitized. Empty if the file is plain text."""


def is_document(name: str) -> bool:
    """Whether the name is that of an office file, as opposed to text."""
    return PurePath(name).suffix.lower() in _DOCUMENT_SUFFIXES


def require_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnreadableFile(_("It is larger than %s.") % filesizeformat(MAX_FILE_BYTES))


def read_document(name: str, data: bytes) -> Document:
    """Raises UnreadableFile."""
    require_file_size(len(data))
    if is_document(name) or data.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(
        _DOCUMENT_STARTS
    ):
        require_extra("markitdown")
        return _converted(data, PurePath(name).suffix.lower() if is_document(name) else "")
    text = _decoded(data)
    if len(text) > converter.MAX_CHARACTERS:
        raise _refused("characters")
    return Document(storable(text))


def _decoded(data: bytes) -> str:
    try:
        # UTF-16 without a byte order mark can pass for ASCII, with every other character NUL.
        if not (b"\0" in data and data.isascii()):
            return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    require_extra("chardet")
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if not encoding:
        raise _refused("format")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise _refused("encoding") from None


# A long file is asked for again for each of its parts.
@lru_cache(maxsize=1)
def _converted(data: bytes, suffix: str) -> Document:
    # -P keeps the program's neighbours from hiding modules. Each thread of numpy reserves memory.
    command = [sys.executable, "-P", converter.__file__, suffix]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=MAX_SECONDS, env=environment
        )
    except subprocess.TimeoutExpired:
        raise _refused("effort") from None
    if done.returncode:
        logger.warning("A document was not read: %s", done.stderr[-2000:].decode(errors="replace"))
        # A signal ends it where a parser's own code has run out of memory.
        raise _refused("damaged" if done.returncode > 0 else "effort")
    answer = json.loads(done.stdout)
    if "refusal" in answer:
        raise _refused(answer["refusal"])
    return Document(**storable(answer))


def _refused(cause: str) -> UnreadableFile:
    unpacked = filesizeformat(converter.MAX_UNPACKED_BYTES)
    texts = {
        "format": _("Its format is not supported. Save it as DOCX, XLSX, PPTX, PDF or text."),
        "encoding": _("Its text is in an unknown encoding. Save it as UTF-8."),
        "damaged": _("It is damaged. Open it, and save it again."),
        "password": _("It is protected by a password. Save a copy without one."),
        "scan": _("It holds no text, so it may be a scan. Attach its pages as images."),
        "empty": _("It holds no text."),
        "pages": _("It has more than %d pages. Split it.") % converter.MAX_PAGES,
        "characters": _("It has more than %d characters. Split it.") % converter.MAX_CHARACTERS,
        "unpacked": _("It unpacks to more than %s. Split it.") % unpacked,
        "effort": _("Reading it takes too much time or memory. Split it."),
    }
    return UnreadableFile(texts[cause])
