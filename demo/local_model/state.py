"""Where the local model listens, and how far it is. Every process of the site can ask."""

import hashlib
import json
import os

import psutil

from demo.data import DATA_DIR, secret_key

CONTEXT_TOKENS = int(os.environ.get("DEMO_MODEL_CONTEXT") or 8192)
LOG_FILE = DATA_DIR / "model.log"
STATE_FILE = DATA_DIR / "model.json"

# Both follow from the installation's secret, so a command in a second terminal and a worker that
# started earlier find the model, and two checkouts keep out of each other's way.
KEY = hashlib.sha256(f"local model {secret_key()}".encode()).hexdigest()
PORT = int(os.environ.get("DEMO_MODEL_PORT") or 20_000 + int(KEY[:4], 16) % 10_000)
URL = f"http://127.0.0.1:{PORT}"

PROVIDER = {
    "BASE_URL": f"{URL}/v1",
    "API_KEY": KEY,
    "MODEL": "local",
    "API": "chat",
    "CONTEXT_TOKENS": CONTEXT_TOKENS,
    # A CPU can take minutes to read a prompt that it has not seen before.
    "TIMEOUT": 600,
    "STATUS": "demo.local_model.state.status",
    # Left to itself, a small model says "I changed it" and calls nothing.
    "FORCE_CHOICE": True,
}
STARTING = "The model is starting"
NOT_RUNNING = "The local model is not running. Start it with “make demo”, or set OPENAI_API_KEY."


def publish(message: str, pid: int) -> None:
    """Say why the model cannot answer, or with "" that it can, for as long as `pid` lives."""
    # Renamed into place, so that no reader meets half a file.
    draft = STATE_FILE.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps({"pid": pid, "started": _start_time(pid), "message": message}))
    draft.replace(STATE_FILE)


def status() -> str:
    try:
        state = json.loads(STATE_FILE.read_bytes())
    except FileNotFoundError:
        return NOT_RUNNING
    # The time tells it from a later process that was given the same id.
    started = _start_time(state["pid"])
    return state["message"] if started and abs(started - state["started"]) < 5 else NOT_RUNNING


def _start_time(pid: int) -> float:
    """0 if the process has ended."""
    try:
        process = psutil.Process(pid)
        return 0 if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except psutil.Error:
        return 0
