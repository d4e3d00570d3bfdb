import gguf
import numpy as np
import pytest

from demo.local_model import weights
from tests.demo.tiny_model import write_tiny_model


@pytest.fixture
def downloads(monkeypatch):
    """The tensors of each download."""
    made = []

    def download(repository, *, local_dir, tqdm_class, **options):
        made.append(write_tiny_model(local_dir))
        with tqdm_class(unit="B", total=weights.DOWNLOAD_SIZE, mininterval=0) as bar:
            bar.update(weights.DOWNLOAD_SIZE // 2)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    return made


def test_it_is_fetched_once_and_only_the_result_is_kept(downloads, tmp_path):
    progress = []
    file = weights.fetch(lambda *step: progress.append(step))
    assert file.is_relative_to(tmp_path / "cache")
    assert ("downloading", 0.5) in progress
    assert progress[-1][0] == "converting"
    assert [each for each in file.parent.iterdir() if each.suffix != ".lock"] == [file]
    assert weights.fetch(print) == file
    assert len(downloads) == 1


def test_a_conversion_that_was_cut_off_leaves_no_model(downloads):
    def interrupt(stage, share):
        if stage == "converting" and share > 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        weights.fetch(interrupt)
    assert not weights.cached_file().exists()
    assert weights.fetch(lambda *step: None).exists()


def test_the_weights_survive_with_each_heads_halves_interleaved(downloads):
    stored = {
        each.name: each for each in gguf.GGUFReader(weights.fetch(lambda *step: None)).tensors
    }

    def error(name, expected):
        values = gguf.dequantize(stored[name].data, stored[name].tensor_type)
        return np.abs(values - expected).mean()

    given = downloads[0]
    assert error("token_embd.weight", given["model.embed_tokens.weight"]) < 0.01
    assert error("blk.0.attn_v.weight", given["model.layers.0.self_attn.v_proj.weight"]) < 0.1
    rows = [head + half + row for head in (0, 32) for row in range(16) for half in (0, 16)]
    assert error("blk.0.attn_q.weight", given["model.layers.0.self_attn.q_proj.weight"][rows]) < 0.1
