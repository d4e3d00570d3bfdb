"""`manage.py demo` as a process, with llama.cpp's server and a tiny model in the cache."""

import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib import request as http
from urllib.error import HTTPError

import psutil
import pytest

from demo.local_model import state, weights
from demo.local_model.convert import convert
from demo.settings import BASE_DIR
from tests.demo.tiny_model import write_tiny_model
from tests.released.database import restore

fetch = http.build_opener(http.ProxyHandler({})).open


@pytest.fixture
def environment(tmp_path):
    own = ("OPENAI_", "DEMO_", "DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    # The tiny model takes a token for nearly each letter.
    ours = {"DEMO_DATA_DIR": str(tmp_path / "data"), "DEMO_MODEL_CONTEXT": "32768", "PORT": "0"}
    return inherited | ours


@contextmanager
def demo(environment):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [sys.executable, "manage.py", "demo"]
    with subprocess.Popen(command, cwd=BASE_DIR, env=environment, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, *texts):
    said = ""
    while not all(text in said for text in texts):
        line = process.stdout.readline()
        assert line, said
        assert "did not start" not in line or "did not start" in texts, said + line
        said += line
    return said


def setting(environment, expression):
    code = f"import json; from demo.settings import *; print(json.dumps({expression}))"
    command = [sys.executable, "-c", code]
    return json.loads(subprocess.check_output(command, cwd=BASE_DIR, env=environment))


def tokens_read(tmp_path):
    """By the warm-up of the latest start."""
    log = (tmp_path / "data/model.log").read_text()
    return int(re.search(r"prompt eval time = .* / +(\d+) tokens", log)[1])


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for_end(process):
    while not has_ended(process):
        psutil.wait_procs([process], timeout=0.1)


@pytest.mark.timeout(900)
def test_three_starts(environment, tmp_path, monkeypatch):
    write_tiny_model(tmp_path / "tiny")
    weights.cached_file().parent.mkdir(parents=True)
    convert(tmp_path / "tiny", weights.cached_file(), lambda share: None)
    monkeypatch.setattr(state, "STATE_FILE", tmp_path / "data/model.json")

    with demo(environment) as site:
        said = read_until(site, "Ctrl-C", "The model is ready.")
        assert re.search(r"editor +editor", said)
        assert re.search(r"reading its instructions, [1-8]\d%", said)
        address = re.search(r"http://127\.0\.0\.1:\d+/", said)[0]
        assert b"Furniture to hand down" in fetch(address).read()
        assert fetch(f"{address}static/demo/site.css").status == 200
        assert state.status() == ""
        assert tokens_read(tmp_path) > 2000
        with pytest.raises(HTTPError, match="401"):
            fetch(setting(environment, "PROVIDER['BASE_URL']") + "/chat/completions", b"{}")
        (model,) = psutil.Process(site.pid).children()
        site.send_signal(signal.SIGINT)
        assert site.wait() == 0
        assert has_ended(model)
        assert state.status() == state.NOT_RUNNING

    with closing(sqlite3.connect(tmp_path / "data/site.sqlite3")) as database, database:
        database.execute("UPDATE cms_pagecontent SET page_title = 'Kept'")
    with demo(environment) as site:
        said = read_until(site, "Ctrl-C", "The model is ready.")
        # Not the home page, which is cached by now.
        assert b"Kept" in fetch(re.search(r"http://\S+", said)[0] + "en/about-us/").read()
        assert tokens_read(tmp_path) < 10
        (model,) = psutil.Process(site.pid).children()
        site.kill()
        wait_for_end(model)

    (broken := tmp_path / "broken.gguf").write_text("not a model")
    with demo(environment | {"DEMO_MODEL": str(broken)}) as site:
        said = read_until(site, "Ctrl-C", "did not start")
        assert fetch(re.search(r"http://\S+", said)[0]).status == 200
        assert "model.log" in state.status()


@pytest.mark.slow
def test_a_folder_of_version_1_starts_and_keeps_its_content(environment, tmp_path):
    (tmp_path / "data").mkdir()
    with closing(restore(tmp_path / "data/site.sqlite3")) as database:
        tables = "cms_page cms_pagecontent djangocms_text_text djangocms_versioning_version"
        tables += " auth_user auth_group_permissions aitools_agent aitools_call demo_order"
        queries = []
        for table in tables.split():
            columns = database.execute("SELECT name FROM pragma_table_info(?)", [table])
            names = ", ".join(f'"{name}"' for [name] in columns)
            queries.append(f"SELECT {names} FROM {table}")
        before = [database.execute(query).fetchall() for query in queries]

        with demo(environment | {"DEMO_MODEL": "none"}) as site:
            address = re.search(r"http://\S+", read_until(site, "Ctrl-C"))[0]
            assert b"Planned at your table" in fetch(f"{address}en/services/kitchens/").read()

        assert [database.execute(query).fetchall() for query in queries] == before
        assert database.execute("SELECT * FROM djangocms_stories_post").fetchall() == []


def test_a_port_in_use_is_named(environment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with demo(environment | {"PORT": port}) as site:
            assert f"Cannot serve on port {port}" in site.stdout.read()
            assert site.wait() == 1


def test_the_variables_choose_the_database_the_runner_and_the_provider(environment):
    chosen = "[DATABASES['default']['ENGINE'], CACHES['default']['BACKEND'], list(AITOOLS)]"
    engine, cache, keys = setting(environment, chosen)
    assert engine.endswith("sqlite3")
    assert {"PROVIDERS", "RUNNER"} & set(keys) == {"PROVIDERS"}
    environment |= {
        "DATABASE_URL": "postgres://site@127.0.0.1/site",
        "REDIS_URL": "redis://127.0.0.1/0",
        "OPENAI_API_KEY": "key",
    }
    engine, cache, keys = setting(environment, chosen)
    assert engine.endswith("postgresql")
    assert cache.endswith("RedisCache")
    assert {"PROVIDERS", "RUNNER"} & set(keys) == {"RUNNER"}
