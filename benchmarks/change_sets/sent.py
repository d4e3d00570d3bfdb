"""Counts what is sent to translate six landing pages of 30 components, and then to update one."""

import json
from typing import Any

from benchmarks.change_sets.scripted import scripted_site

TOPICS = ["Kitchens", "Stairs", "Shelves", "Doors", "Tables", "Wardrobes"]
MAX_REQUESTS, MAX_CHARACTERS = 7, 25_000
NEW_SENTENCE = "We deliver within six weeks."


def main() -> None:
    with scripted_site(RUNNER="inline") as (model, user):
        raise SystemExit(not measure(model, user))


def measure(model: Any, user: Any) -> bool:
    from aitools.cms.api import apply_change_set, start_change_set
    from tests.cms.change_sets.answers import asked
    from tests.cms.components import landing
    from tests.cms.site import Builder

    build = Builder(user)
    pages = [landing(build, topic) for topic in TOPICS]

    def translate(name: str) -> tuple[int, int]:
        model.requests.clear()
        change_set = start_change_set(user=user, task="translate", language="de", parent="/")
        published = apply_change_set(change_set.pk, user=user, publish=True)
        size = sum(len(json.dumps(body, ensure_ascii=False)) for body in model.requests)
        print(
            f"{name}: {published.items.filter(state='published').count()} published,",
            f"{len(model.requests)} requests, {len(asked(model))} texts, {size:,} characters",
        )
        return len(model.requests), size

    requests, size = translate("Translation")
    build.edit(pages[2], f"<p>{NEW_SENTENCE}</p>")
    translate("Update")
    return requests <= MAX_REQUESTS and size <= MAX_CHARACTERS and asked(model) == [NEW_SENTENCE]


if __name__ == "__main__":
    main()
