import pytest

from demo.local_model import state
from tests.demo.site import example_site  # noqa: F401


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """So that no test meets the developer's own model, or its cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("DEMO_MODEL", raising=False)
    monkeypatch.setattr(state, "STATE_FILE", tmp_path / "model.json")
    monkeypatch.setattr(state, "LOG_FILE", tmp_path / "model.log")
