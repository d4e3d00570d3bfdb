"""Turns texts into vectors, with the model that AITOOLS["EMBEDDINGS"] names."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.conf import get_settings
from aitools.providers import ProviderError, get_provider

DEFAULT_FILE = "onnx/model_quantized.onnx"
MAX_TOKENS = 256
FLOAT = np.dtype("<f4")


def model_identity() -> list[str]:
    """Vectors can be compared only if this was the same for both."""
    config = get_settings().EMBEDDINGS
    return [config.get("PROVIDER", ""), config["MODEL"], config.get("FILE", DEFAULT_FILE)]


def embed(texts: Sequence[str]) -> np.ndarray:
    """A row of length 1 for each text, so that a dot product is the cosine."""
    alias, model, file = model_identity()
    rows = _ask_provider(alias, model, texts) if alias else _local_model(model, file).embed(texts)
    vectors = np.array(rows, dtype=FLOAT)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _ask_provider(alias: str, model: str, texts: Sequence[str]) -> list[list[float]]:
    from aitools.providers.embeddings import embed_texts

    try:
        return embed_texts(get_provider(alias), model, texts, get_settings().TOOL_TIMEOUT)
    except ProviderError as error:
        raise ToolError(error) from None


class _LocalModel:
    """A sentence-transformers model in ONNX form, with mean pooling."""

    def __init__(self, weights: str, tokenizer: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.tokenizer = Tokenizer.from_file(tokenizer).compile()
        self.truncation = Truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        # It shares its process with a web server.
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self.input_names = [each.name for each in self.session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> list[Any]:
        # One by one: in a quantised model a text's vector would depend on the rest of its batch.
        return [self._embed_one(text) for text in texts]

    def _embed_one(self, text: str) -> np.ndarray:
        tokens = self.tokenizer.encode(text, padding=None, truncation=self.truncation)
        inputs = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: np.array([inputs[name]], dtype=np.int64) for name in self.input_names}
        return self.session.run(None, feed)[0][0].mean(axis=0)


@lru_cache(maxsize=1)
def _local_model(model: str, file: str) -> _LocalModel:
    return _LocalModel(_fetch(model, file), _fetch(model, "tokenizer.json"))


def _fetch(model: str, file: str) -> str:
    """The path of one of the model's files, from its folder or from Hugging Face."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if Path(model, file).is_file():
        return str(Path(model, file))
    try:
        # A newer revision on the hub would not match the vectors in the index.
        cached = try_to_load_from_cache(model, file)
        return cached if isinstance(cached, str) else hf_hub_download(model, file)
    except (OSError, ValueError) as error:
        message = _(
            "The file %(file)s of the embedding model “%(model)s” could not be loaded. An "
            "administrator must check EMBEDDINGS in the AITOOLS setting, and the network."
        )
        raise ToolError(message % {"file": file, "model": model}) from error
