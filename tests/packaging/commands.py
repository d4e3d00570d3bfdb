"""Runs a command as a user's shell would, without the settings of this test run."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
UV = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
OURS = ("DJANGO_", "OPENAI_", "AITOOLS_", "PYTHONPATH", "VIRTUAL_ENV", "GIT_")


def environment(**more):
    return {name: value for name, value in os.environ.items() if not name.startswith(OURS)} | more


def run(*command, cwd, status=0, **variables):
    env = environment(**variables)
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-8000:]}"
    return done.stdout + done.stderr
