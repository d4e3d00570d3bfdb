"""What `manage.py demo` decides about the model before it starts one."""

import io
import os
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from django.core.management import CommandError

from demo.local_model import launch, state, weights
from demo.management.commands.demo import Command


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def choose(settings, monkeypatch, capsys):
    """Gives the file of each model that would start (None for the default), and the output."""
    settings.LOCAL_MODEL = True

    def choose(*, memory=16, disk=50, typed=None):
        started = []
        monkeypatch.setattr(launch, "running_model", lambda file: nullcontext(started.append(file)))
        free = SimpleNamespace(available=memory * weights.GB, free=disk * weights.GB)
        monkeypatch.setattr("psutil.virtual_memory", lambda: free)
        monkeypatch.setattr("shutil.disk_usage", lambda folder: free)
        monkeypatch.setattr("sys.stdin", io.StringIO() if typed is None else Terminal(typed))
        Command().choose_model()
        return started, capsys.readouterr().out

    return choose


def test_with_no_terminal_it_states_the_size_and_goes_on(choose):
    started, said = choose()
    assert started == [None]
    assert "a download of 6.2 GB" in said
    assert "[Y/n]" not in said


@pytest.mark.parametrize(
    ("typed", "starts"), [("\n", True), ("Yes\n", True), ("n\n", False), ("", False)]
)
def test_in_a_terminal_it_asks_after_stating_the_size(choose, typed, starts):
    started, said = choose(typed=typed)
    assert bool(started) is starts
    assert said.index("6.2 GB") < said.index("Download it? [Y/n]")


@pytest.mark.parametrize(
    ("machine", "reason"),
    [({"memory": 3}, "4.5 GB of memory, and 3.0 GB are free"), ({"disk": 5}, "needs 8.1 GB in")],
)
def test_a_small_machine_gets_the_site_without_a_model(choose, machine, reason):
    started, said = choose(**machine)
    assert started == []
    assert reason in said
    assert "OPENAI_API_KEY" in said


def test_a_cached_model_needs_no_question_and_no_disk(choose):
    weights.cached_file().parent.mkdir(parents=True)
    weights.cached_file().touch()
    assert choose(disk=0, typed="n\n") == ([None], "")


def test_the_variable_skips_the_model_or_names_a_file(choose, monkeypatch, tmp_path):
    monkeypatch.setenv("DEMO_MODEL", "none")
    assert choose()[0] == []
    monkeypatch.setenv("DEMO_MODEL", str(file := tmp_path / "my model.gguf"))
    with pytest.raises(CommandError, match="neither “none” nor a file"):
        choose()
    file.touch()
    assert choose(disk=0) == ([file.resolve()], "")


def test_a_provider_takes_the_models_place(choose, settings):
    settings.LOCAL_MODEL = False
    assert choose() == ([], "Using the provider in the OPENAI_ variables.\n")


def test_a_running_model_is_not_started_twice(choose):
    state.publish("", os.getpid())
    assert choose()[0] == []
