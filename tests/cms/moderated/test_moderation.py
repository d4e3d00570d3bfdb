import os
import subprocess
import sys
from pathlib import Path


def test_with_djangocms_moderation_the_tools_allow_what_the_cms_allows():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    command += ["--ds", "tests.cms.moderated.settings", str(Path(__file__).with_name("parity.py"))]
    # On SQLite, so that it needs no second database on the server.
    left_out = ("TEST_DATABASE_URL", "PYTEST_ADDOPTS")
    own = {name: value for name, value in os.environ.items() if name not in left_out}
    done = subprocess.run(command, env=own, capture_output=True, text=True, check=False)
    assert (done.returncode, "3 passed" in done.stdout) == (0, True), done.stdout
