import hashlib
import shutil
from functools import partial
from pathlib import Path

import huggingface_hub
import pytest

from spacy_depprobe.encoder.checkpoint import Checkpoint
from spacy_depprobe.system.errors import DepProbeError

COMMIT = "a" * 40


@pytest.fixture
def downloads(tiny, tmp_path, monkeypatch):
    """The hub's cache after a download by commit, and a hub that refuses."""
    repo = tmp_path / "models--someone--tiny"
    (repo / "blobs").mkdir(parents=True)
    (snapshot := repo / "snapshots" / COMMIT).mkdir(parents=True)
    for file in Path(tiny).iterdir():
        blob = repo / "blobs" / hashlib.sha256(file.read_bytes()).hexdigest()
        (snapshot / file.name).symlink_to(shutil.copy(file, blob))

    real_download = huggingface_hub.snapshot_download

    def download(name, **options):
        if not options["local_files_only"]:
            raise OSError("401 Client Error.\n\nCannot access gated repo.")
        return real_download(name, cache_dir=tmp_path, **options)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(
        huggingface_hub, "scan_cache_dir", partial(huggingface_hub.scan_cache_dir, tmp_path)
    )
    return repo


def test_a_download_by_commit_serves_offline(downloads, tiny):
    found = Checkpoint.find("someone/tiny")
    assert found.revision == COMMIT
    assert found.weights_fingerprint == Checkpoint.find(tiny).weights_fingerprint


def test_no_other_revision_stands_in_for_the_one_asked_for(downloads):
    with pytest.raises(DepProbeError, match="at revision step2"):
        Checkpoint.find("someone/tiny", "step2")
    (downloads / "refs").mkdir()
    (downloads / "refs" / "step1").write_text(COMMIT)
    assert Checkpoint.find("someone/tiny", "step1").revision == COMMIT
    with pytest.raises(DepProbeError, match="fetching it failed"):
        Checkpoint.find("someone/tiny")


def test_the_hubs_reason_is_given(downloads):
    with pytest.raises(DepProbeError, match=r"'someone/gated'.*Cannot access gated repo"):
        Checkpoint.find("someone/gated")


def test_a_missing_shard_is_named(tiny, tmp_path):
    shutil.copytree(tiny, tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.safetensors").rename(tmp_path / "model-1-of-2.safetensors")
    index = '{"weight_map": {"a": "model-1-of-2.safetensors", "b": "model-2-of-2.safetensors"}}'
    (tmp_path / "model.safetensors.index.json").write_text(index)
    with pytest.raises(DepProbeError, match="has no model-2-of-2"):
        Checkpoint.find(str(tmp_path))
