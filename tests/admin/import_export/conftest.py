import io
import json

import pytest
from django.core.management import call_command

from aitools import Tool
from aitools.calls.sync import sync_records
from aitools.testing import registered


class Shout(Tool):
    name = "shout"
    read_only = True
    parameters = {"type": "object", "properties": {"text": {"type": "string"}}}
    config_schema = {
        "type": "object",
        "properties": {
            "suffix": {"type": "string"},
            "serial": {"type": "integer", "readOnly": True},
        },
    }

    def run(self, arguments, context):
        return arguments["text"].upper()


@pytest.fixture
def shout(db):
    """A disabled record with a config, beside those of the built-in tools."""
    sync_records()
    fields = {"enabled": False, "is_default": False, "config": {"suffix": "!"}, "prompt": "Shout."}
    with registered(Shout, origin="shout", **fields) as record:
        yield record


@pytest.fixture
def load(tmp_path, db):
    """load("tools", text, bytes or a list for JSON) runs aitools_import and returns its output."""

    def run(kind, content, *options, suffix="csv"):
        if isinstance(content, list):
            content, suffix = json.dumps(content), "json"
        path = tmp_path / f"in.{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        call_command("aitools_import", kind, str(path), *options, stdout=(out := io.StringIO()))
        return out.getvalue()

    return run


@pytest.fixture
def dump(tmp_path, db):
    def run(kind, suffix="json", *options):
        call_command("aitools_export", kind, str(path := tmp_path / f"out.{suffix}"), *options)
        return path.read_bytes()

    return run
