import errno
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy
import psutil
import pytest
from support import ENGLISH, TRAIN, make_encoder

from spacy_depprobe.encoder.transformer import TransformerEncoder
from spacy_depprobe.store import features as store_module
from spacy_depprobe.store import shards
from spacy_depprobe.store.features import FeatureStore
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import read_sentences

SENTENCES = [sentence.words for sentence in read_sentences(TRAIN)]
WORDS = sum(map(len, SENTENCES))
pytestmark = pytest.mark.usefixtures("cache")


def fetch(name, sentences=SENTENCES, layers=(2, 3), **options):
    store = FeatureStore(TransformerEncoder(name, **options))
    return store.encode(sentences, layers)[layers[0]], store.words_encoded


def test_stored_and_live_vectors_agree(tiny):
    stored, count = fetch(tiny)
    assert count == WORDS
    numpy.testing.assert_allclose(
        stored, TransformerEncoder(tiny).encode(SENTENCES, [2])[2], atol=1e-5, rtol=1e-3
    )


def test_only_what_is_new_is_encoded(tiny):
    fetch(tiny)
    assert fetch(tiny, SENTENCES[::-2], layers=(3,))[1] == 0
    assert fetch(tiny, [*SENTENCES, ("New", "words"), ("New", "words"), ("New words",)])[1] == 3
    assert fetch(tiny, layers=(1, 2))[1] == WORDS


def test_a_warm_store_never_loads_the_encoder(tiny):
    fetch(tiny)
    store = FeatureStore(TransformerEncoder(tiny))
    store.encode(SENTENCES, [2])
    assert store.encoder._runner is None


def test_another_encoder_revision_or_precision_is_encoded_afresh(tiny, tmp_path):
    folder = make_encoder(tmp_path / "encoder")
    first, _ = fetch(folder)
    assert fetch(tiny)[1] == 0  # The same weights under another name.
    assert fetch(folder, precision="int8")[1] == WORDS
    make_encoder(folder, seed=5)
    revised, count = fetch(folder)
    assert count == WORDS
    assert abs(revised - first).mean() > 0.5


@pytest.mark.parametrize("scale", [1e-9, 0.01, 100, 1e9])
def test_values_of_any_size_keep_their_precision(tiny, monkeypatch, scale):
    sizes, encode = (
        numpy.array([300] + [1] * 31, dtype="float32") * scale,
        TransformerEncoder.encode,
    )
    monkeypatch.setattr(
        TransformerEncoder, "encode", lambda *a: {n: x * sizes for n, x in encode(*a).items()}
    )
    fetch(tiny)
    stored, count = fetch(tiny)
    assert count == 0
    live = TransformerEncoder(tiny).encode(SENTENCES, [2])[2]
    numpy.testing.assert_allclose(stored / sizes, live / sizes, atol=1e-5, rtol=1e-3)


def test_filling_the_store_reads_each_table_once(tiny, monkeypatch):
    read, read_table = [], shards.read_table
    monkeypatch.setattr(shards, "read_table", lambda p, **k: read.append(p) or read_table(p, **k))
    monkeypatch.setattr(store_module, "_SHARD_WORDS", 1)
    store = FeatureStore(TransformerEncoder(tiny))
    store.require(SENTENCES[5:], [1])
    for words in SENTENCES[:5]:
        store.encode([words], [1])
    assert len(read) == len(set(read)) >= len(SENTENCES) - 1


def test_a_store_in_use_holds_neither_words_nor_open_files(tiny, cache):
    class Watched(tuple):
        alive = 0

        def __del__(self):
            Watched.alive -= 1

    store, Watched.alive = FeatureStore(TransformerEncoder(tiny)), len(SENTENCES)
    store.require(map(Watched, SENTENCES), [2])
    assert len(store.encode(SENTENCES, [2])[2]) == WORDS
    assert Watched.alive == 0
    assert not [file for file in psutil.Process().open_files() if str(cache) in file.path]


def test_a_shard_cut_short_during_a_run_is_rebuilt(tiny, cache):
    store = FeatureStore(TransformerEncoder(tiny))
    expected = store.encode(SENTENCES, [2])[2]
    [shard] = cache.glob("features/*/layer-2/*.shard")
    shard.write_bytes(shard.read_bytes()[:-64])
    numpy.testing.assert_array_equal(store.encode(SENTENCES, [2])[2], expected)


def flip(position):
    return lambda data: data[:position] + bytes([data[position] ^ 0x10]) + data[position + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        flip(2),
        flip(20),
        flip(130),
        flip(145),
        flip(150),
        flip(-9),
        lambda d: d[:-64],
        lambda d: b"",
        lambda d: bytes(len(d)),
    ],
)
def test_a_damaged_shard_is_rebuilt(tiny, cache, damage):
    expected, _ = fetch(tiny)
    [shard] = cache.glob("features/*/layer-2/*.shard")
    shard.write_bytes(damage(shard.read_bytes()))
    rebuilt, count = fetch(tiny)
    assert count > 0
    numpy.testing.assert_allclose(rebuilt, expected, atol=4e-3)
    assert fetch(tiny)[1] == 0


def test_a_store_cleared_during_a_run_is_filled_again(tiny, cache):
    store = FeatureStore(TransformerEncoder(tiny))
    store.require(SENTENCES, [2])
    shutil.rmtree(cache)
    assert len(store.encode(SENTENCES, [2])[2]) == WORDS


def test_too_little_space_is_found_before_encoding(tiny, monkeypatch, encoded):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(DepProbeError, match="are free"):
        fetch(tiny)
    assert not encoded


def test_a_full_disk_gives_one_line_and_the_same_command_then_works(
    cli, tiny, cache, tmp_path, monkeypatch
):
    def full(descriptor):
        if list(cache.rglob("*.shard")):
            raise OSError(errno.ENOSPC, "No space left on device")

    command = ["train", ENGLISH, "-o", tmp_path / "model", "--encoder", tiny, "--json"]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in cli(*command, fails=True).err
    assert not list(tmp_path.rglob("*.partial"))
    assert not (tmp_path / "model").exists()
    resumed = cli(*command).out
    cli("cache", "clear")
    assert resumed == cli(*command).out


def test_two_processes_share_a_store_and_encode_each_sentence_once(tiny):
    program = """if True:
        import sys
        from spacy_depprobe.encoder.transformer import TransformerEncoder
        from spacy_depprobe.store.features import FeatureStore
        store = FeatureStore(TransformerEncoder(sys.argv[1]))
        store.encoder.encode([("cat",)], [2])
        print("ready", flush=True)
        input()
        vectors = store.encode([("dog", str(n), "barks") * 4 for n in range(1000)], [2])[2]
        print(store.words_encoded, vectors.sum())
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    runs = [subprocess.Popen([sys.executable, "-c", program, tiny], **pipes) for _ in range(2)]
    assert [run.stdout.readline() for run in runs] == ["ready\n"] * 2
    for run in runs:
        print(file=run.stdin, flush=True)
    counts, sums = zip(*(run.communicate()[0].split() for run in runs), strict=True)
    assert sum(map(int, counts)) == 1000 * 12
    assert sums[0] == sums[1]


def test_the_cache_command_shows_trims_and_clears_only_its_own_files(cli, tiny, cache):
    def size():
        return json.loads(cli("cache", "--json").out)["bytes"]

    fetch(tiny)
    (cache / "thesis.txt").write_text("mine")
    [older] = cache.glob("features/*/layer-2/*.shard")
    os.utime(older, (0, 0))
    whole = size()
    assert "layer-3" in cli("cache").out
    cli("cache", "trim", f"{whole * 0.6 / 1000:.1f}kB")
    assert size() == whole / 2
    assert not older.exists()
    cli("cache", "clear")
    assert size() == 0
    assert (cache / "thesis.txt").read_text() == "mine"


def test_a_newer_store_is_refused(cli, tiny, cache):
    fetch(tiny)
    (cache / "store.json").write_text('{"format_version": 99}')
    assert "format version 99" in cli("cache", "clear", fails=True).err
    with pytest.raises(DepProbeError, match="upgrade"):
        fetch(tiny)
