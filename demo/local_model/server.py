"""llama.cpp's server, inside the calling process."""

from pathlib import Path

import psutil
import xllamacpp

from demo.data import DATA_DIR
from demo.local_model import state

CHAT_TEMPLATE = Path(__file__).with_name("chat_template.jinja")


def start_server(file: Path, *, own_template: bool) -> xllamacpp.Server:
    """Returns once it listens. It serves for as long as the result is kept."""
    params = xllamacpp.CommonParams()
    params.model.path = str(file)
    params.hostnames = ["127.0.0.1"]
    params.port = state.PORT
    # Without a key, any page in the browser could use it.
    params.api_keys = [state.KEY]
    params.ui = False
    params.n_ctx = state.CONTEXT_TOKENS
    params.n_parallel = 1
    # The server notices a stopped run only between batches.
    params.n_batch = 256
    # Room for the prompts of the agents that are not in use just now.
    params.cache_ram_mib = 1024
    params.slot_save_path = f"{DATA_DIR}/"
    # On a CPU it slows down every step that adds only a few tokens.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.use_jinja = True
    if not own_template:
        params.chat_template = CHAT_TEMPLATE.read_text()
    threads = min(psutil.cpu_count(logical=False) or 2, 8)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    return xllamacpp.Server(params)
