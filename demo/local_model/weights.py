"""Where the model's file comes from, and where it is kept."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPOSITORY = "HuggingFaceTB/SmolLM3-3B"
REVISION = "fcdab600285a1a9288ed2b08a38e2499bb9cca79"
GB = 10**9
DOWNLOAD_SIZE = int(6.2 * GB)
KEPT_SIZE = int(1.9 * GB)
MEMORY_NEEDED = int(4.5 * GB)

Report = Callable[[str, float], None]


def cached_file() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "django-aitools" / "SmolLM3-3B-Q4_0.gguf"


def fetch(report: Report) -> Path:
    """Download and convert the model, unless an earlier run did."""
    from filelock import FileLock

    from demo.local_model.convert import convert

    target = cached_file()
    # Two checkouts share the cache.
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            source = _download(target.with_name("download"), report)
            convert(source, source / target.name, lambda share: report("converting", share))
            (source / target.name).rename(target)
            shutil.rmtree(source)
    return target


def _download(folder: Path, report: Report) -> Path:
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    class Progress(tqdm):
        def display(self, *args: Any, **kwargs: Any) -> None:
            # The library also counts files, with a bar of the same class.
            if self.unit == "B" and self.n:
                report("downloading", min(self.n / DOWNLOAD_SIZE, 1))

    report("downloading", 0)
    snapshot_download(
        REPOSITORY,
        revision=REVISION,
        allow_patterns=["config.json", "tokenizer.json", "*.safetensors"],
        local_dir=folder,
        tqdm_class=Progress,
    )
    return folder
