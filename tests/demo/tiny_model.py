"""A model of SmolLM3's kind with random weights, as the hub would give it."""

import json
import struct

import gguf
import numpy as np

WIDTH, HEADS, KV_HEADS, VOCABULARY = 64, 2, 1, 320
SPECIAL = ["<|im_start|>", "<|im_end|>"]


def write_tiny_model(folder):
    """Returns its tensors by name."""
    folder.mkdir(parents=True, exist_ok=True)
    config = {
        "num_hidden_layers": 1,
        "max_position_embeddings": 65536,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "rope_theta": 10000.0,
        "rms_norm_eps": 1e-6,
        "vocab_size": VOCABULARY,
        "bos_token_id": 257,
        "eos_token_id": 258,
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(_tokenizer()))
    square, narrow = (WIDTH, WIDTH), (WIDTH // HEADS * KV_HEADS, WIDTH)
    layer = {
        **{f"self_attn.{name}_proj": square for name in "qo"},
        **{f"self_attn.{name}_proj": narrow for name in "kv"},
        **{f"mlp.{name}_proj": square for name in ("gate", "up", "down")},
        **{f"{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")},
    }
    shapes = {"embed_tokens": (VOCABULARY, WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.0.{name}": shape for name, shape in layer.items()}
    random = np.random.default_rng(1)
    tensors = {f"model.{n}.weight": random.normal(size=s).astype("f4") for n, s in shapes.items()}
    _write_safetensors(folder / "model.safetensors", tensors)
    return tensors


def _tokenizer():
    pieces = [*gguf.vocab.bytes_to_unicode().values(), "th"]
    return {
        "model": {"vocab": {piece: n for n, piece in enumerate(pieces)}, "merges": [["t", "h"]]},
        "added_tokens": [
            {"id": n, "content": text, "special": True} for n, text in enumerate(SPECIAL, 257)
        ],
    }


def _write_safetensors(file, tensors):
    header, data = {}, b""
    for name, values in tensors.items():
        stored = gguf.quantize(values, gguf.GGMLQuantizationType.BF16).tobytes()
        offsets = [len(data), len(data) + len(stored)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += stored
    text = json.dumps(header).encode()
    file.write_bytes(struct.pack("<Q", len(text)) + text + data)
