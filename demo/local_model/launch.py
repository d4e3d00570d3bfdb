"""Decides whether the model may start on this machine, and runs its process."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from django.conf import settings

from demo.local_model import state, weights

OTHER_WAYS = "Set OPENAI_API_KEY to use a provider, or DEMO_MODEL to the path of a GGUF file."


def _gigabytes(size: int) -> str:
    return f"{size / weights.GB:.1f} GB"


def download_notice() -> str:
    return (
        f"The local model, {weights.REPOSITORY}, is a download of "
        f"{_gigabytes(weights.DOWNLOAD_SIZE)}. {_gigabytes(weights.KEPT_SIZE)} of it stay in "
        f"{weights.cached_file().parent}, and it needs {_gigabytes(weights.MEMORY_NEEDED)} of "
        "memory. DEMO_MODEL=none skips it."
    )


def shortage(file: Path | None) -> str:
    """What this machine lacks to run that GGUF file, or the default model; else empty."""
    needed = file.stat().st_size if file else weights.MEMORY_NEEDED
    if (free := psutil.virtual_memory().available) < needed:
        return f"It needs {_gigabytes(needed)} of memory, and {_gigabytes(free)} are free."
    if file or weights.cached_file().exists():
        return ""
    folder = next(parent for parent in weights.cached_file().parents if parent.exists())
    needed = weights.DOWNLOAD_SIZE + weights.KEPT_SIZE
    if (free := shutil.disk_usage(folder).free) < needed:
        return f"It needs {_gigabytes(needed)} in {folder}, and {_gigabytes(free)} are free."
    return ""


@contextmanager
def running_model(file: Path | None = None) -> Iterator[None]:
    """Starts the model in the background; `state.status()` tells when it is ready."""
    with (
        state.LOG_FILE.open("w") as log,
        subprocess.Popen(
            [sys.executable, "-m", "demo.local_model.process"],
            cwd=settings.BASE_DIR,
            stdin=subprocess.PIPE,
            stderr=log,
            text=True,
            # Threads that spin while they wait would starve the site on a small machine.
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
        ) as process,
    ):
        try:
            state.publish(f"{state.STARTING}.", process.pid)
            print(file or "", file=process.stdin, flush=True)
            yield
        finally:
            process.kill()
