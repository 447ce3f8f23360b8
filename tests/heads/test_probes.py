"""What is particular to one parser or another."""

import json

import numpy
import pytest
import spacy
from support import DEPTH, ENGLISH, SMALL, TRAIN, arcs, trained_pipeline
from thinc.api import NumpyOps

from spacy_depprobe.config.registry import PARSERS, head_class
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.heads import Batch, HeadSpec
from spacy_depprobe.model import ParsingModel
from spacy_depprobe.model.calibration import Calibration
from spacy_depprobe.model.evaluation import evaluate_models
from spacy_depprobe.scoring.metrics import calibration_error
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import read_sentences
from spacy_depprobe.treebank.labels import UD_RELATIONS, choose_labels
from spacy_depprobe.treebank.sentence import Sentence
from spacy_depprobe.treebank.trees import Tree, ancestry

SENTENCES = read_sentences(TRAIN)


def bare(name, width, **options):
    options = {**PARSERS[name].options, **options}
    spec = HeadSpec(
        parser=name,
        layers=(1,),
        mix=False,
        width=width,
        labels=UD_RELATIONS,
        keep_subtypes=False,
        options=options,
    )
    parser = head_class(name)(spec)
    parser.reset(0)
    return parser


def parse_vectors(parser, vectors):
    batch = Batch(NumpyOps(), [Sentence(("x",) * len(vectors))], {1: numpy.float32(vectors)})
    return parser.predict(batch)[0].tree


def test_sizes_on_bert_base():
    assert {k: v.shape for k, v in bare("depprobe", 768).get_weights().items()} == {
        "B": (768, 128),
        "L": (768, 37),
    }
    assert sum(weight.size for weight in bare("arcprobe", 768).get_weights().values()) <= 127_000


@pytest.mark.parametrize(("depth", "layers"), [(12, (6, 7)), (6, (3, 4)), (24, (12, 14))])
def test_default_layers_scale_with_depth(depth, layers):
    assert PARSERS["depprobe"].default_layers(depth, mix=False) == layers


def test_the_root_has_the_highest_probability_not_the_highest_logit():
    parser = bare("depprobe", 37)
    parser.set_weights({"L": numpy.eye(37)})
    logits = numpy.zeros((2, 37))
    logits[:, UD_RELATIONS.index("root")] = [9, 5]
    logits[0, UD_RELATIONS.index("obj")] = 8.9
    assert parse_vectors(parser, logits) == Tree((2, 0), ("obj", "root"))


@pytest.mark.parametrize("seed", range(5))
def test_dirprobe_attaches_each_word_to_the_nearest_shallower_one(seed):
    parser, vectors = bare("dirprobe", 8), numpy.random.default_rng(seed).normal(size=(15, 8))
    points, depth = vectors @ parser.get_param("B"), ((vectors @ parser.get_param("C")) ** 2).sum(1)
    distance = numpy.where(
        depth < depth[:, None], ((points - points[:, None]) ** 2).sum(2), numpy.inf
    )
    expected = numpy.where(depth == depth.min(), 0, distance.argmin(axis=1) + 1)
    assert parse_vectors(parser, vectors).heads == tuple(expected)


def test_the_structural_probe_scores_perfectly_on_an_exact_embedding():
    class ExactVectors:
        """A coordinate for each arc above a word makes squared distance equal tree distance."""

        def encode(self, sentences, layers):
            heads = [
                next(s.tree.heads for s in SENTENCES if s.words == words) for words in sentences
            ]
            parts = [ancestry(numpy.array(each)) * numpy.sign(each) for each in heads]
            return {
                1: numpy.vstack(
                    [numpy.pad(x, [(0, 0), (0, 12 - len(x))]) for x in parts], dtype="f"
                )
            }

    parser = bare("structural", 12, rank=12)
    parser.set_weights({"B": numpy.eye(12), "C": numpy.eye(12)})
    scores = evaluate_models([ParsingModel(parser, None, None)], SENTENCES, ExactVectors())[
        0
    ].scores
    assert (scores["uuas"], scores["root_acc"]) == (100, 100)
    assert [scores["distance_spearman"], scores["depth_spearman"]] == pytest.approx([1, 1])


def test_label_sets():
    def labels(*seen, keep_subtypes=False):
        return choose_labels([Tree((0,) * len(seen), seen)], keep_subtypes=keep_subtypes)

    assert labels("root", "obl:tmod") == UD_RELATIONS
    assert len(set(UD_RELATIONS)) == 37
    assert labels("root", "obl:tmod", keep_subtypes=True) == (*UD_RELATIONS, "obl:tmod")
    assert labels("root", "comp:obj", "conj:dicto") == ("comp:obj", "conj:dicto", "root")


def test_a_mix_is_learned_and_readable(cli, tiny, tmp_path):
    assert (
        "The learned mix" in cli("train", ENGLISH, "-o", tmp_path, "--encoder", tiny, "--mix").out
    )
    shares = json.loads(cli("info", tmp_path).out)["layer_shares"]["structure"]
    assert list(shares) == [str(layer) for layer in range(DEPTH + 1)]
    assert sum(shares.values()) == pytest.approx(1)
    assert len(set(shares.values())) > 1


@pytest.mark.parametrize("name", ["graph", "transition"])
@pytest.mark.parametrize(
    ("change", "absent"),
    [
        ({"word_width": 0}, "words.words."),
        ({"char_width": 0}, "words.spelling"),
        ({"lstm_layers": 0}, "words.lstm"),
        ({"layers": []}, "mix_"),
    ],
)
def test_each_part_of_the_bilstm_parsers_can_be_switched_off(name, change, absent, tiny):
    def has_part(**config):
        nlp = trained_pipeline(tiny, name, steps=1, **config)
        assert nlp("We left.").has_annotation("DEP", require_complete=True)
        return any(
            key.startswith(absent)
            for key in nlp.get_pipe(name).parsing_model.parser.holder.param_names
        )

    assert has_part()
    assert not has_part(**change)


def test_the_spelling_can_be_left_out(tiny):
    nlp = trained_pipeline(tiny, "spelling", steps=1, spelling_width=0)
    assert nlp("We left.").has_annotation("DEP", require_complete=True)
    assert "table" not in nlp.components[-1][1].parsing_model.parser.holder.param_names


@pytest.mark.parametrize(
    ("parser", "options"),
    [("graph", {"word_width": 0, "char_width": 0}), ("spelling", {"spelling_width": 0})],
)
def test_a_parser_with_no_input_is_refused(parser, options):
    settings = Settings(parser=parser, layers=(), options=options)
    with pytest.raises(DepProbeError, match="no input"):
        ParsingModel.create(settings, SENTENCES, seed=0)


def test_spacy_vectors_reach_words_that_training_never_saw(tiny, tmp_path):
    source = spacy.blank("en")
    source.vocab.set_vector("zebra", numpy.full(6, 9, "f"))
    source.to_disk(tmp_path)
    nlp = trained_pipeline(tiny, "graph", steps=2, layers=[], char_width=0, vectors=str(tmp_path))
    known, unknown, other = (
        nlp(f"The {word} left")[1]._.head_confidence for word in ("zebra", "okapi", "tapir")
    )
    assert known != unknown == other


def test_fine_tuning_changes_the_encoder_and_saves_it(tiny, tmp_path):
    nlp = trained_pipeline(tiny, "biaffine", steps=3, fine_tune=True)
    frozen = ParsingModel.create(
        Settings(parser="biaffine", encoder=tiny, options=SMALL["biaffine"]), SENTENCES, seed=0
    )
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    tuned, saved, original = (
        model.encoder.encode([("The", "dog")], [2])[2]
        for model in (
            nlp.get_pipe("biaffine").parsing_model,
            loaded.get_pipe("biaffine").parsing_model,
            frozen,
        )
    )
    numpy.testing.assert_allclose(saved, tuned, atol=1e-6)
    assert abs(tuned - original).max() > 1e-3
    assert arcs(loaded("The dog left.")) == arcs(nlp("The dog left."))


def test_calibration_mends_overconfidence():
    rng = numpy.random.default_rng(0)
    chance = rng.uniform(0.2, 1, 20_000)
    right = rng.random(len(chance)) < chance
    size = len(chance)
    gold = Sentence(("w",) * size, Tree((0,) * size, ("root",) * size), ("X", "_") * (size // 2))
    parse = Sentence(
        ("w",) * len(chance),
        Tree(tuple(1 - right), gold.tree.labels),
        tuple(numpy.where(right, "X", "NOUN")),
        tag_confidence=chance**4,
        head_confidence=chance**0.25,
        label_confidence=chance,
    )
    [mended] = Calibration.fit([gold], [parse], keep_subtypes=False).apply([parse])
    assert calibration_error(parse.head_confidence, right) > 0.2
    assert calibration_error(mended.head_confidence, right) < 0.02
    assert calibration_error(parse.tag_confidence, right) > 0.2
    assert calibration_error(mended.tag_confidence, right) < 0.02
