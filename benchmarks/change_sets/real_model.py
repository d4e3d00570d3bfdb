"""Has the example site's model translate a section into German, and counts the flagged items.

It uses the OPENAI_ variables, or else the local model, which it starts unless `make demo` is
running. The site's own database is not touched.
"""

import argparse
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.test.utils import override_settings

from benchmarks.editorial_tasks.__main__ import build_site, wait_for_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "section", nargs="?", default="Furniture", help="The title of its top page."
    )
    section = parser.parse_args().section
    with TemporaryDirectory() as folder, ExitStack() as stack:
        build_site(Path(folder))
        own: dict[str, Any] = {"RUNNER": "inline"}
        if settings.LOCAL_MODEL:
            wait_for_model(stack)
            # It answers one request at a time, and the others would time out in its queue.
            own["CHANGE_SET_REQUESTS"] = 1
        with override_settings(AITOOLS={**settings.AITOOLS, **own}):
            translate(section)


def translate(section: str) -> None:
    from django.contrib.auth import get_user_model

    from aitools.cms.api import start_change_set
    from aitools.cms.change_sets.review import texts_of
    from aitools.cms.text.markup import readable
    from aitools.models import Run

    user, began = get_user_model().objects.get(username="editor"), time.monotonic()
    # The example site has a German version already.
    arguments: dict[str, Any] = {"language": "de", "parent": section, "overwrite": True}
    change_set = start_change_set(user=user, task="translate", **arguments)
    items = list(change_set.items.all())
    for item in items:
        print(f"\n{item.label}: {item.state}")
        for text in texts_of(item):
            print(f"  {readable(text.source)!r}\n    -> {readable(text.after or '')!r}")
        for flag in item.flags:
            print(f"  ! {flag['message']}")
    flagged = sum(item.state == "flagged" for item in items)
    requests, took = Run.objects.filter(user=user).count(), time.monotonic() - began
    print(f"\n{flagged} of {len(items)} items flagged; {requests} requests in {took:.0f} s.")
    if change_set.notice:
        raise SystemExit(f"The set has stopped: {change_set.notice}")


if __name__ == "__main__":
    main()
