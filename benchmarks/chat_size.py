"""A "thanks" after many photos, and answers that unfold, each at one and ten times the size."""

import argparse
import json
import time
import tracemalloc
from io import BytesIO

from benchmarks.environment import django_site


def photo() -> bytes:
    """Twelve megapixels, and about as large as a phone's."""
    from PIL import Image

    bands = [Image.effect_noise((1000, 750), 30) for _ in "RGB"]
    Image.merge("RGB", bands).resize((4000, 3000)).save(output := BytesIO(), "JPEG", quality=80)
    return output.getvalue()


def thanks_after(photos: int, data: bytes) -> tuple[float, float]:
    """The request's size and the most memory that Python held for it, in MB."""
    from django.contrib.auth import get_user_model
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.test import override_settings

    from aitools.api import ask
    from aitools.chat.uploads import read_uploads
    from aitools.runs.execution import execute_run
    from aitools.runs.lifecycle import start_run
    from aitools.testing import ScriptedServer, say

    user = get_user_model().objects.create_superuser(f"editor {photos}")
    with ScriptedServer() as model:
        model.respond_with(lambda body: say("Seen."))
        providers = {"default": model.provider_settings(IMAGES=True)}
        with override_settings(AITOOLS={"PROVIDERS": providers, "MESSAGES_PER_MINUTE": 10_000}):
            conversation = None
            for number in range(photos):
                file = SimpleUploadedFile(f"{number}.jpg", data, "image/jpeg")
                uploads = read_uploads([file], takes_images=True)
                run = start_run("Look.", user=user, uploads=uploads, conversation=conversation)
                execute_run(run.pk)
                conversation = run.conversation
                model.requests.clear()
            tracemalloc.start()
            run = ask("Thanks.", user=user, conversation=conversation)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        if run.error:
            raise SystemExit(run.error)
        return len(json.dumps(model.requests[-1])) / 1e6, peak / 1e6


def reference_links(size: int) -> str:
    return f"[a]: https://example.com/{'x' * (size // 2)}\n\n" + "[a] " * (size // 8)


def empty_cells(size: int) -> str:
    table = "|a" * 100 + "\n" + "|-" * 100 + "\n" + "a\n" * 100 + "\n"
    return table * (size // len(table))


def rendered(text: str) -> tuple[float, float]:
    """The page's size in MB, and the CPU seconds."""
    from aitools.chat.markdown import render_markdown

    start = time.process_time()
    return len(render_markdown(text)) / 1e6, time.process_time() - start


def report(name: str, units: tuple[str, str], *pair: tuple[float, float]) -> None:
    for unit, one, ten in zip(units, *pair, strict=True):
        print(f"{name}, {unit}: {one:.2f}, and {ten:.2f} at ten times the size ({ten / one:.1f} ×)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    photos, size = (1, 4400) if parser.parse_args().quick else (20, 44_000)
    with django_site():
        data = photo()
        pair = [thanks_after(count, data) for count in (photos, photos * 10)]
        name = f"{photos} photos of {len(data) / 1e6:.1f} MB"
        report(name, ("MB sent", "MB of memory"), *pair)
        rendered("*Warm*")
        for make in (reference_links, empty_cells):
            name = f"{size} characters of {make.__name__.replace('_', ' ')}"
            report(name, ("MB of HTML", "seconds"), rendered(make(size)), rendered(make(size * 10)))


if __name__ == "__main__":
    main()
