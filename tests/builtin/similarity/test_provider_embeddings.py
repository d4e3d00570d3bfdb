import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.contrib.auth.models import Group

from aitools.api import call_tool
from aitools.providers import get_provider
from aitools.providers.embeddings import embed_texts
from tests.builtin.enabling import enable
from tests.builtin.similarity.conftest import GROUPS


class LetterCounts(BaseHTTPRequestHandler):
    """An embeddings endpoint. The model's name lists the letters that it counts."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        data = [
            {"index": index, "embedding": [text.count(letter) for letter in body["model"]]}
            for index, text in enumerate(body["input"])
        ]
        status, answer = self.server.answer or (200, {"data": data[::-1]})
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server(db, configure):
    with ThreadingHTTPServer(("127.0.0.1", 0), LetterCounts) as server:
        server.requests, server.answer = [], None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        provider = {"BASE_URL": f"http://127.0.0.1:{server.server_port}/v1", "API_KEY": "key"}
        configure(
            PROVIDERS={"vectors": provider},
            EMBEDDINGS={"PROVIDER": "vectors", "MODEL": "ab", "SOURCES": GROUPS},
        )
        enable("similarity_search")
        yield server
        server.shutdown()


def test_vectors_come_in_order_and_in_batches(server):
    vectors = embed_texts(get_provider("vectors"), "ab", ["a" * n for n in range(1, 101)], 30)
    assert vectors == [[n, 0] for n in range(1, 101)]
    assert [request[:2] for request in server.requests] == [("/v1/embeddings", "Bearer key")] * 2


def test_another_model_starts_the_index_afresh(server, search, configure):
    Group.objects.bulk_create(Group(name=name) for name in ("aaa", "bbc"))
    assert search("ac") == ["aaa"]
    configure(EMBEDDINGS={"PROVIDER": "vectors", "MODEL": "bcd", "SOURCES": GROUPS})
    assert search("ac") == ["bbc"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {"error": {"message": "No."}}), "refused the API key"),
        ((200, {"data": []}), "no vector"),
        ((200, {"result": 1}), "no vector"),
    ],
)
def test_failures_reach_the_model_as_results(server, superuser, answer, cause):
    server.answer = answer
    assert cause in call_tool("similarity_search", {"query": "a"}, user=superuser).result["error"]
