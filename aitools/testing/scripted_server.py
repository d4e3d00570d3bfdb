"""A model server for tests: it answers from a script, and refuses what a real one would."""

import json
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from aitools.testing.scripted_anthropic import MessagesEvents, check_messages
from aitools.testing.scripted_rules import Violation, check_chat, check_responses, require_web_tool
from aitools.testing.scripted_steps import (
    Answer,
    ChatEvents,
    Event,
    ResponsesEvents,
    Step,
    Verbatim,
    calls,
    cut,
    encode_event,
    fail,
    fetched,
    hold,
    raw,
    say,
    searched,
    think,
    truncated,
)

__all__ = [
    "ScriptedServer",
    "calls",
    "cut",
    "fail",
    "fetched",
    "hold",
    "raw",
    "say",
    "searched",
    "think",
    "truncated",
]

Responder = Callable[[dict[str, Any]], Step]
_APIS = {
    "/v1/chat/completions": (check_chat, ChatEvents),
    "/v1/responses": (check_responses, ResponsesEvents),
    "/v1/messages": (check_messages, MessagesEvents),
}


class ScriptedServer:
    """Serves the three built-in APIs on a free loopback port, inside a `with` block."""

    api_key = "scripted-server-key"

    def __init__(self) -> None:
        self.url = ""
        self.requests: list[dict[str, Any]] = []
        """The body of each request that had the right key."""
        self.violations: list[str] = []
        """Why each refused request was refused."""
        self.connections = 0
        self.last_headers: dict[str, str] = {}
        self._steps: deque[Step | Responder] = deque()
        self._responder: Responder | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._http = _HTTPServer(self)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.stop()

    def provider_settings(self, api: str = "chat", **more: Any) -> dict[str, Any]:
        """An entry for AITOOLS["PROVIDERS"]. It does not retry, so one `fail` is one failure."""
        settings = {"BASE_URL": self.url, "API_KEY": self.api_key, "MODEL": "scripted"}
        return {**settings, "API": api, "RETRIES": 0, **more}

    def script(self, *steps: Step | Responder) -> None:
        """Add answers, one for each request. A function is given the body and returns a step."""
        self._steps.extend(steps)

    def respond_with(self, responder: Responder) -> None:
        """Answer with this function whenever the script is used up."""
        self._responder = responder

    def _answer(self, body: dict[str, Any], check: Callable[[Any], None]) -> tuple[int, Step]:
        with self._lock:
            self.requests.append(body)
            number = len(self.requests)
        try:
            check(body)
            with self._lock:
                step = self._steps.popleft() if self._steps else self._responder
            if step is None:
                raise Violation("The script has no step left.")
            step = step(body) if callable(step) else step
            for use in step.web if isinstance(step, Answer) else ():
                require_web_tool(body, use.kind)
            return number, step
        except Exception as error:  # Also a malformed body, or a failed assertion in a function.
            self.violations.append(str(error) if isinstance(error, Violation) else repr(error))
            return number, fail(400, self.violations[-1])


class _HTTPServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, scripted: ScriptedServer) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripted = scripted
        self.stopping = threading.Event()
        self.sockets: set[socket.socket] = set()

    def process_request(self, request: Any, client_address: Any) -> None:
        self.scripted.connections += 1
        self.sockets.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self.sockets.discard(request)
        super().close_request(request)

    def stop(self) -> None:
        self.stopping.set()
        self.shutdown()
        # Clients keep their connections, and the next server may be given the same port.
        for kept in self.sockets.copy():
            with suppress(OSError):
                kept.shutdown(socket.SHUT_RDWR)
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _HTTPServer

    def handle(self) -> None:
        with suppress(ConnectionError):  # A client that was stopped hangs up.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay out of the tests' output."""

    def do_POST(self) -> None:
        scripted = self.server.scripted
        content = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(content) < length:
            raise ConnectionResetError("The client ended in mid-request.")
        scripted.last_headers = dict(self.headers)
        if self.headers["Authorization"] != f"Bearer {scripted.api_key}":
            return self._send(fail(401, "Incorrect API key provided.", code="invalid_api_key"))
        if self.path not in _APIS:
            return self._send(fail(404, f"Unknown path {self.path}."))
        if self.path == "/v1/messages" and "anthropic-version" not in self.headers:
            return self._send(fail(400, "The header anthropic-version is required."))
        check, events = _APIS[self.path]
        body = json.loads(content)
        number, step = scripted._answer(body, check)
        if isinstance(step, Verbatim):
            return self._send(step)
        return self._stream(step, events(step, number, body))

    def _send(self, step: Verbatim) -> None:
        self._begin(step.status, {**step.headers, "Content-Length": str(len(step.body))})
        self.wfile.write(step.body)

    def _stream(self, answer: Answer, events: Any) -> None:
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._write(events.opening())
        self._write_text(answer.pieces[: answer.hold_after], answer.delay, events)
        while answer.release and not answer.release.wait(0.05):
            self._write([": waiting\n\n"])
        self._write_text(answer.pieces[answer.hold_after :], answer.delay, events)
        self._write(events.calls())
        if answer.ending != "cut":
            self._write(events.ending())
        self.wfile.write(b"0\r\n\r\n")

    def _write_text(self, pieces: list[str], delay: float, events: Any) -> None:
        for piece in pieces:
            if delay:
                self.server.stopping.wait(delay)
            self._write([events.text(piece)])

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _write(self, events: Iterable[Event | str]) -> None:
        for event in events:
            data = encode_event(event)
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
