"""The folder that holds everything the example site writes, except the model's weights."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

DATA_DIR = Path(os.environ.get("DEMO_DATA_DIR") or Path(__file__).parent.parent / ".data").resolve()


def secret_key() -> str:
    """Made on first use, so that no two installations share one."""
    file = DATA_DIR / "secret_key"
    if not file.exists():
        DATA_DIR.mkdir(parents=True, exist_ok=True)
        # Linked into place: of two processes that start together, both read the same whole key.
        with NamedTemporaryFile("w", dir=DATA_DIR) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            file.hardlink_to(draft.name)
    return file.read_text()
