import pytest
from django.db import connection

from aitools import ToolError
from aitools.api import call_tool
from aitools.builtin.similarity.embedding import embed
from aitools.builtin.similarity.vectors import PgvectorStore
from tests.builtin.enabling import enable

MODEL = "Xenova/all-MiniLM-L6-v2"
GROUPS = {"auth.Group": ["name"]}


@pytest.fixture
def local_model(db, configure):
    """On PostgreSQL the vectors are in pgvector, elsewhere in the embedded store."""
    configure(EMBEDDINGS={"MODEL": MODEL, "SOURCES": GROUPS})
    try:
        embed(["Hello"])
    except ToolError:
        pytest.skip(f"Needs {MODEL} from Hugging Face: run the tests once with a network.")
    if connection.vendor == "postgresql":
        PgvectorStore().set_up()
    enable("similarity_search")


@pytest.fixture
def committed(django_capture_on_commit_callbacks):
    """`with committed():` ends as a transaction of its own would."""
    return lambda: django_capture_on_commit_callbacks(execute=True)


@pytest.fixture
def search(superuser):
    def hits(query, user=superuser, tool="similarity_search", key="title"):
        call = call_tool(tool, {"query": query}, user=user)
        assert call.status == "succeeded", call.result
        return [hit[key] for hit in call.result["hits"]]

    return hits
