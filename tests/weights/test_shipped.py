"""The shipped weights, with the real mBERT. The first run downloads it."""

import json

import pytest
import spacy
from support import GERMAN, TEST

from spacy_depprobe.config.registry import MBERT
from spacy_depprobe.encoder.checkpoint import Checkpoint
from spacy_depprobe.model.finding import find_model, find_weights
from spacy_depprobe.model.packing import unpack
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.weights import shipped_names

SHIPPED = ["arcprobe-en", "arcprobe-multilingual", "depprobe-en", "depprobe-multilingual"]


@pytest.fixture(scope="module", autouse=True)
def _downloaded():
    """A download shows its progress, which is not the loader's noise."""
    Checkpoint.find(MBERT)


@pytest.mark.parametrize("initialise", [False, True])
@pytest.mark.parametrize("parser", ["depprobe", "arcprobe"])
def test_a_blank_pipeline_parses_at_once(parser, initialise, tmp_path, capfd):
    nlp = spacy.blank("en")
    nlp.add_pipe(parser)
    if initialise:
        nlp.initialize()
    doc = nlp("The cat chased a mouse.")
    assert [token.dep_ for token in doc] == ["det", "nsubj", "ROOT", "det", "obj", "punct"]
    assert [token.head.i for token in doc][:5] == [1, 2, 2, 4, 2]
    assert capfd.readouterr() == ("", "")
    nlp.to_disk(tmp_path)
    assert sum(file.stat().st_size for file in (tmp_path / parser).iterdir()) < 1e6


@pytest.mark.parametrize(
    ("gold", "options"),
    [(TEST, []), (GERMAN / "de_sample-ud-test.conllu", []), (TEST, ["--precision", "int8"])],
)
def test_arcprobe_parses_the_sample_well(cli, tmp_path, gold, options):
    cli("parse", gold, "--parser", "arcprobe", "-o", tmp_path / "parsed", *options)
    assert json.loads(cli("evaluate", gold, tmp_path / "parsed", "--json").out)["las"] > 80


def test_auto_goes_by_language():
    assert set(SHIPPED) < set(shipped_names())
    assert find_weights("auto", head="tagger", language="en").name == "spelling-multilingual"
    assert find_weights("auto", head="arcprobe", language="en").name == "arcprobe-en"
    assert find_weights("auto", head="depprobe", language="sw").name == "depprobe-multilingual"
    with pytest.raises(DepProbeError, match="train it first"):
        find_weights("auto", head="biaffine", language="en")


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_weights_record_their_encoder_data_and_licence(name):
    path = find_model(name).file(name.partition("-")[0])
    _, header = unpack(path.read_bytes(), path)
    assert (header["encoder"]["name"], header["spec"]["layers"]) == (MBERT, [6, 7])
    assert header["about"]["licence"] == "CC BY-SA 4.0"
    notice = (path.parent / "NOTICE.md").read_text("utf-8")
    assert all(treebank in notice for treebank in header["about"]["treebanks"])
