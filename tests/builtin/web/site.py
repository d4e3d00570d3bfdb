"""A web server on loopback, for the tools that make requests."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        site = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.requests.append(
            SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
        )
        status, headers, content = site.pages.get(self.path.partition("?")[0], (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            for part in [content] if isinstance(content, bytes) else content:
                self.wfile.write(part)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *args):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.pages, self.requests = {}, []

    def serve(self, path, content=b"", kind="text/html", status=200, headers=()):
        if isinstance(content, dict):
            content, kind = json.dumps(content), "application/json"
        content = content.encode() if isinstance(content, str) else content
        self.pages[path] = (status, {"Content-Type": kind, **dict(headers)}, content)
        return self.url + path

    def redirect(self, path, to):
        return self.serve(path, status=302, headers={"Location": to})


@contextmanager
def running_site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        yield site
        site.shutdown()
