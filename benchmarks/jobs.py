"""The calls that common jobs take, and the characters that a model reads in their results.

The calls are written here, so they are the fewest that a model which makes no mistake could make.
The site is the example site, with a section of six landing pages of 30 components and 40 pages
that lack a description. Each job's outcome is checked.
"""

import json
from collections.abc import Callable
from typing import Any

from benchmarks.example_site import example_settings

TOPICS = ["Stairs", "Doors", "Windows", "Wardrobes", "Benches", "Floors"]
OLD_PHONE, NEW_PHONE = "030 23125 100", "030 23125 200"


class Editor:
    """Makes calls, and counts them with the characters of their results."""

    def __init__(self, user: Any) -> None:
        self.user = user
        self.calls = self.characters = 0

    def call(self, name: str, /, **arguments: Any) -> Any:
        self.calls += 1
        text = self._result(name, arguments)
        self.characters += len(text)
        return json.loads(text)

    def look(self, name: str, /, **arguments: Any) -> str:
        """For checking an outcome, so it is not counted."""
        return self._result(name, arguments)

    def sees(self, words: str, resource: str, **arguments: Any) -> bool:
        return words in self.look("get_resource_detail", resources=[resource], **arguments)

    def _result(self, name: str, arguments: dict[str, Any]) -> str:
        from aitools.api import call_tool

        call = call_tool(name, arguments, user=self.user)
        if call.status != call.Status.SUCCEEDED:
            raise SystemExit(f"{name} ended as {call.status}: {call.result_json}")
        return call.result_json

    def blocks(self, resource: str, kind: str) -> list[str]:
        [page] = self.call("get_resource_detail", resources=[resource])["results"]
        return [block["block"] for block in page["blocks"] if block["type"] == kind]

    def run_change_set(self, **arguments: Any) -> int:
        """Returns the number of items that were applied."""
        from aitools.cms.api import apply_change_set
        from aitools.cms.change_sets.models import ChangeSet

        self.call("start_change_set", **arguments)
        applied = apply_change_set(ChangeSet.objects.latest("pk").pk, user=self.user)
        return applied.items.filter(state="applied").count()


def read_a_landing_page(editor: Editor) -> bool:
    return "Free advice" in str(editor.call("get_resource_detail", resources=["Stairs"]))


def change_a_buttons_label(editor: Editor) -> bool:
    editor.call("edit_resource", resource="Doors", find="Get a quote", replace="Ask for a price")
    return editor.sees("Ask for a price", "Doors")


def correct_a_typo_in_a_post(editor: Editor) -> bool:
    editor.call("edit_resource", resource="How to oil a table", find="untill", replace="until")
    return not editor.sees("untill", "How to oil a table")


def change_the_phone_number_everywhere(editor: Editor) -> bool:
    editor.call("replace_text", find=OLD_PHONE, replace=NEW_PHONE)
    places = ("Stairs", "Kitchens", "Contact", "How to oil a table")
    return editor.sees("tel:+493023125200", "Stairs") and not any(
        editor.sees(OLD_PHONE, place) for place in places
    )


def add_a_question_to_a_faq(editor: Editor) -> bool:
    editor.call(
        "add_plugin",
        resource="Windows",
        inside=editor.blocks("Windows", "AccordionPlugin")[0],
        type="AccordionItem",
        fields={"accordion_item_header": "Do you deliver?"},
        children=[{"type": "Text", "fields": {"body": "<p>Yes, within 100 km.</p>"}}],
    )
    return editor.sees("Yes, within 100 km.", "Windows")


def make_a_page_like_another(editor: Editor) -> bool:
    changes = dict.fromkeys(editor.blocks("Stairs", "TextPlugin"), "<p>Ladders in ash.</p>")
    item = {"title": "Ladders", "copy_of": "Stairs", "parent": "/", "changes": changes}
    editor.call("create_resource", resources=[item])
    return editor.sees("Ladders in ash.", "Ladders") and editor.sees("Free advice", "Ladders")


def find_the_broken_links(editor: Editor) -> bool:
    return "/en/gone/" in str(editor.call("audit_site", check="broken_links"))


def translate_six_landing_pages(editor: Editor) -> bool:
    return editor.run_change_set(task="translate", language="de", resources=TOPICS) == len(TOPICS)


def write_40_descriptions(editor: Editor) -> bool:
    return editor.run_change_set(task="describe", parent="Projects") == 40


JOBS: list[Callable[[Editor], bool]] = [
    read_a_landing_page,
    change_a_buttons_label,
    correct_a_typo_in_a_post,
    change_the_phone_number_everywhere,
    add_a_question_to_a_faq,
    make_a_page_like_another,
    find_the_broken_links,
    translate_six_landing_pages,
    write_40_descriptions,
]


def build_site() -> Any:
    """Returns a superuser."""
    from django.contrib.auth import get_user_model

    from demo.content import load_site
    from tests.cms.components import landing
    from tests.cms.site import Builder

    load_site()
    build = Builder(get_user_model().objects.get(username="admin"))
    section = build.page("Joinery", '<p>See <a href="/en/gone/">our offer</a>.</p>')
    for topic in TOPICS:
        landing(build, topic, parent=section)
    projects = build.page("Projects", meta_description="What we have built.")
    for number in range(40):
        story = f"Project {number} is a table in oak, which we built for a family of five. " * 8
        build.page(f"Project {number}", f"<p>{story}</p>", parent=projects)
    return build.author


def main() -> None:
    with example_settings(RUNNER="inline") as model:
        from tests.cms.change_sets.answers import answering

        model.respond_with(answering(lambda text: text if "<" in text else text[:150]))
        user = build_site()
        print(f"{'':38}calls  characters   requests outside the chat, and their characters")
        for job in JOBS:
            editor, name = Editor(user), job.__name__.replace("_", " ")
            model.requests.clear()
            if not job(editor):
                raise SystemExit(f"Not done: {name}")
            sent = sum(len(json.dumps(body, ensure_ascii=False)) for body in model.requests)
            outside = f"{len(model.requests):11}{sent:10,}" if sent else ""
            print(f"{name:38}{editor.calls:5}{editor.characters:12,}{outside}")


if __name__ == "__main__":
    main()
