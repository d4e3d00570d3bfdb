"""The widget in Chromium, under gunicorn and uvicorn: python -m benchmarks.widget [--quick]

It measures the time from the provider's first word to its frame on screen, the time to open a
500-message conversation against a 20-message one, and the gzipped size of the widget's files.
"""

import argparse
import gzip
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.environment import django_site

ASSETS = Path(__file__).resolve().parents[1] / "aitools/static/aitools/chat"
SERVERS = {
    "gunicorn": "gunicorn --bind fd://{fd} --log-level error benchmarks.widget_site:wsgi()",
    "uvicorn": "uvicorn --fd {fd} --log-level error --factory benchmarks.widget_site:asgi",
}
ANSWER = "The page **About us** says:\n\n- 12 people\n- since 1998\n\nShall I change one of them?"

# Resolves in the frame that first shows the text.
WATCH = """text => {
    const root = document.querySelector("aitools-chat").shadowRoot;
    window.seen = new Promise(resolve => {
        const observer = new MutationObserver(() => {
            if (!root.querySelector("#thread").textContent.includes(text)) return;
            observer.disconnect();
            requestAnimationFrame(() => resolve(Date.now()));
        });
        observer.observe(root, {subtree: true, childList: true, characterData: true});
    });
}"""
CLICK = """button => {
    button.click();
    const start = Date.now();
    return seen.then(end => end - start);
}"""


@contextmanager
def serve(command: str, provider: dict[str, Any]) -> Iterator[str]:
    from django.db import connection

    given = json.dumps({"database": connection.settings_dict, "provider": provider}, default=str)
    settings = {"DJANGO_SETTINGS_MODULE": "benchmarks.widget_site", "WIDGET_BENCHMARK": given}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        arguments = [sys.executable, "-m", *command.format(fd=listener.fileno()).split()]
        server = subprocess.Popen(
            arguments, env=os.environ | settings, pass_fds=[listener.fileno()]
        )
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.terminate()
            server.wait()


def make_conversation(user: Any, size: int) -> None:
    from aitools.models import Conversation, Message, Run

    conversation = Conversation.objects.create(user=user, title=f"{size} messages")
    runs = Run.objects.bulk_create(
        Run(conversation=conversation, user=user, status=Run.Status.COMPLETED, source="chat")
        for _ in range(size // 2)
    )
    Message.objects.bulk_create(
        Message(conversation=conversation, run=run, role=role, text=text)
        for number, run in enumerate(runs, 1)
        for role, text in (("user", f"Question {number * 2} of {size}"), ("assistant", ANSWER))
    )


def first_word_ms(page: Page, model: Any, delay: float) -> float:
    from aitools.testing.scripted_server import say

    sent = []

    def answer(body: Any) -> Any:
        sent.append(time.time() + delay)
        return say("Firstword second", delay=delay)

    model.script(answer)
    page.get_by_role("button", name="New conversation").click()
    page.locator("#welcome").wait_for()
    page.evaluate(WATCH, "Firstword")
    page.locator("#text").fill("Hello")
    page.keyboard.press("Enter")
    shown = page.evaluate("seen")
    page.locator(".turn[data-status=completed]").wait_for()
    return shown - sent[0] * 1000


def opening_ms(page: Page, size: int) -> float:
    page.get_by_role("button", name="History").click()
    page.evaluate(WATCH, f"Question {size} of {size}")
    elapsed = page.locator(".entry > button", has_text=f"{size} messages").evaluate(CLICK)
    page.locator("#drawer").wait_for(state="hidden")
    return elapsed


def measure(page: Page, url: str, model: Any, rounds: int) -> str:
    page.goto(f"{url}/en/admin/", timeout=120_000)
    page.get_by_label("Username").fill("benchmark")
    page.get_by_label("Password").fill("benchmark")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Assistant").click()
    # Random delays put the word anywhere between two polls. The first round warms the server.
    delays = random.Random(0)
    lags = [first_word_ms(page, model, delays.uniform(0.4, 0.8)) for _ in range(rounds + 1)][1:]
    pairs = [(opening_ms(page, 20), opening_ms(page, 500)) for _ in range(rounds)]
    short, long = (median(times) for times in zip(*pairs, strict=True))
    return (
        f"first word: median {median(lags):.0f} ms, slowest {max(lags):.0f} ms; "
        f"opening 500 messages: {long:.0f} ms, 20: {short:.0f} ms, ratio {long / short:.2f}"
    )


def print_sizes() -> None:
    sizes = {path.name: len(gzip.compress(path.read_bytes())) for path in ASSETS.iterdir()}
    closed = sizes["launcher.js"] + sizes["page.css"]
    print(f"gzipped, file by file: {closed} bytes closed, {sum(sizes.values())} bytes open")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    rounds = 3 if parser.parse_args().quick else 15
    print_sizes()
    with django_site():
        from django.contrib.auth.models import User

        from aitools.testing import ScriptedServer

        user = User.objects.create_superuser("benchmark", password="benchmark")
        for size in (20, 500):
            make_conversation(user, size)
        with ScriptedServer() as model, sync_playwright() as playwright:
            chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
            browser = playwright.chromium.launch(executable_path=chromium)
            for name, command in SERVERS.items():
                with serve(command, model.provider_settings()) as url, browser.new_page() as page:
                    print(f"{name}: {measure(page, url, model, rounds)}")


if __name__ == "__main__":
    main()
