"""An editor at the widget: the same requests as its scripts make, at the same pace."""

import html
import json
import re
import secrets
import time
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlencode

from tests.cluster.processes import HOST, PATIENCE

EDITORS = [f"editor{number}" for number in range(101)]
AGENT = 100
ADMIN = "/en/admin/"
CHAT = f"{ADMIN}aitools-chat/"
WORKING = 'data-status="working"'


class HttpError(Exception):
    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"{status}: {body[:300]}")
        self.status = status


@dataclass(kw_only=True)
class Turn:
    """What the widget knows of a run."""

    id: int
    conversation: str
    html: str = WORKING
    position: dict[str, int] = field(default_factory=dict)
    live_texts: list[str] = field(default_factory=list)
    """The unfinished answer, each time that it was drawn."""

    @property
    def status(self) -> str:
        return re.findall(r'data-status="(\w+)"', self.html)[0]

    @property
    def card(self) -> list[str]:
        return re.findall(r'data-call="([^"]+)"', self.html)

    @property
    def text(self) -> str:
        return _readable(self.html)


class Editor:
    """Each request names the port of the web server that is to get it."""

    def __init__(self, name: str, port: int) -> None:
        self.name = name
        self._cookies = {"csrftoken": secrets.token_hex(16)}
        self.request(port, f"{ADMIN}login/", {"username": name, "password": name})

    def send(self, port: int, text: str, conversation: str = "") -> Turn:
        form = {"text": text, "agent": AGENT, "conversation": conversation}
        answer = json.loads(self.request(port, f"{CHAT}send/", form))
        return Turn(id=int(answer["turn"]), conversation=answer["conversation"])

    def poll(self, port: int, turn: Turn) -> float:
        """Bring the turn up to date, and return the seconds until the next poll is due."""
        news = json.loads(self.request(port, f"{CHAT}turns/{turn.id}/?{urlencode(turn.position)}"))
        turn.position, turn.html = news["position"], news.get("html", turn.html)
        if 'class="prose"' in news.get("live", ""):
            turn.live_texts.append(_readable(news["live"]))
        return news.get("pause", 120) / 1000

    def follow(self, port: int, turn: Turn) -> Turn:
        """Poll until the run ends or waits for approval."""
        # A poll sends no HTML while nothing happens, so a card that was decided would stay.
        turn.html, deadline = WORKING, time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            pause = self.poll(port, turn)
            if turn.status != "working":
                return turn
            time.sleep(pause)
        raise TimeoutError(f"Run {turn.id} hangs: {turn.text}")

    def decide(self, port: int, turn: Turn, verdict: str = "approve") -> None:
        form = {"verdict": verdict, "calls": " ".join(turn.card)}
        self.request(port, f"{CHAT}turns/{turn.id}/decide/", form)

    def stop(self, port: int, turn: Turn) -> None:
        self.request(port, f"{CHAT}turns/{turn.id}/stop/", {})

    def request(self, port: int, path: str, form: dict[str, Any] | None = None) -> str:
        headers = {
            "Cookie": "; ".join(f"{name}={value}" for name, value in self._cookies.items()),
            "X-CSRFToken": self._cookies["csrftoken"],
            "Content-Type": "application/x-www-form-urlencoded",
        }
        with closing(HTTPConnection(HOST, port, timeout=PATIENCE)) as connection:
            if form is None:
                connection.request("GET", path, headers=headers)
            else:
                connection.request("POST", path, urlencode(form), headers)
            response = connection.getresponse()
            body = response.read().decode()
        if response.status >= 400:
            raise HttpError(response.status, body)
        for header in response.headers.get_all("Set-Cookie", []):
            received = {name: morsel.value for name, morsel in SimpleCookie(header).items()}
            self._cookies = {**self._cookies, **received}
        return body


def _readable(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())
