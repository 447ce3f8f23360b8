from dataclasses import replace
from itertools import product

import numpy
import pytest
from spacy.tokens import Doc
from support import SMALL, shipped
from ud_tools import rejected

from spacy_depprobe import weights
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.heads.decoding import best_trees
from spacy_depprobe.heads.inventory import WAIVED, Inventory
from spacy_depprobe.heads.mending import Evidence, mend
from spacy_depprobe.heads.morphology import Morphology, survey_morphology
from spacy_depprobe.model import ParsingModel, predict
from spacy_depprobe.model.storage import stored_header
from spacy_depprobe.pipeline.segmentation import Segment, space_notes
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.labels import UD_RELATIONS, UD_TAGS
from spacy_depprobe.treebank.rules import violations, with_split_words_marked
from spacy_depprobe.treebank.sentence import NO_SPACE
from spacy_depprobe.treebank.trees import NO_HEAD, Tree, find_defect

BUNDLES = [(tag, "_") for tag in UD_TAGS] + [
    ("PART", "Polarity=Neg"),
    ("DET", "Poss=Yes"),
    ("ADP", "ExtPos=ADV"),
    ("X", "Foreign=Yes"),
]
LABELS = (*UD_RELATIONS, "nsubj:outer", "obl:arg")


def one_word_each(bundles):
    tree = Tree((0,), ("root",))
    return [Sentence(("w",), tree, (tag,), ("w",), (features,)) for tag, features in bundles]


def inventory_of(labels=LABELS, bundles=BUNDLES):
    return Inventory(labels, Morphology(survey_morphology(one_word_each(bundles), {}), "xx"))


def random_words(rng, length):
    return Sentence(
        tuple("".join(rng.choice(list("abcdef"), 3)) for _ in range(length)),
        misc=tuple(rng.choice(["_", "_", "_", NO_SPACE], length).tolist()),
    )


class RandomScores:
    def __init__(self, rng, length, labels, inventory, *, favoured=(), scale=3.0):
        self.names, self.inventory, self.sentence = labels, inventory, random_words(rng, length)
        self.arcs = rng.normal(0, scale, (length, length))
        # Heads share their label scores in a long sentence, to save memory.
        self.labels = rng.normal(0, scale, (length, min(length + 1, 9), len(labels)))
        self.bundles = rng.normal(0, scale, (length, len(inventory.categories)))
        self.labels[..., [label in favoured for label in labels]] += 20 * scale
        self.bundles[:, [tag in favoured for tag in inventory.morphology.tags]] += 20 * scale
        self.labels[..., labels.index("root")] = -numpy.inf
        self.labels -= self.labels.max(axis=2, keepdims=True)

    def labels_under(self, word, heads):
        return self.labels[word, numpy.array(heads) % self.labels.shape[1]]

    def decoded(self):
        """Each word's head, label and bundle."""
        [heads] = best_trees(self.arcs[None], [len(self.arcs)])
        logits = numpy.array([self.labels_under(*arc) for arc in enumerate(heads)])
        labels = numpy.where(heads == 0, self.names.index("root"), logits.argmax(axis=1))
        found = heads, labels, self.bundles.argmax(axis=1)
        evidence = Evidence(self.arcs, logits, self.labels_under, self.bundles)
        for new in mend(self.sentence, found, evidence, self.inventory):
            for column, value in zip(found, (new.head, new.label, new.bundle), strict=True):
                column[new.word] = value
        return [column.tolist() for column in found]

    def annotated(self, heads, labels, bundles):
        morphology = self.inventory.morphology
        sentence = replace(
            self.sentence,
            tree=Tree(tuple(heads), tuple(self.names[x] for x in labels)),
            tags=tuple(morphology.tags[x] for x in bundles),
            features=tuple(morphology.features[x] for x in bundles),
            lemmas=self.sentence.words,
        )
        return with_split_words_marked(sentence)

    def score(self, heads, labels, bundles):
        return sum(
            self.arcs[word, head - 1 if head else word]
            + (self.labels_under(word, head)[label] if head else 0)
            + self.bundles[word, bundle]
            for word, (head, label, bundle) in enumerate(zip(heads, labels, bundles, strict=True))
        )


@pytest.mark.parametrize(
    "favoured",
    [
        "",
        "punct PUNCT",
        "punct dep PUNCT NOUN",
        "goeswith X",
        "nsubj obj obl NOUN",
        "aux det fixed conj PROPN",
        "aux PUNCT",
    ],
)
def test_any_scores_give_a_valid_tree(favoured):
    rng, inventory, sentences = numpy.random.default_rng(0), inventory_of(), []
    for length, scale in product([1, 2, 3, 4, 5, 6, 8, 12, 25], [0, 0.1, 3, 100]):
        scores = RandomScores(
            rng, length, LABELS, inventory, favoured=favoured.split(), scale=scale
        )
        sentences.append(scores.annotated(*scores.decoded()))
    assert all(s.is_one_tree and not violations(s) for s in sentences)
    assert rejected(sentences) == {}


def test_a_long_sentence_of_random_scores_becomes_valid():
    scores = RandomScores(numpy.random.default_rng(0), 600, LABELS, inventory_of())
    sentence = scores.annotated(*scores.decoded())
    assert sentence.is_one_tree
    assert violations(sentence) == []


def test_the_valid_analysis_is_nearly_always_the_best_one():
    labels = ("aux", "conj", "dep", "nsubj", "punct", "root")
    inventory = inventory_of(labels, [("AUX", "_"), ("NOUN", "_"), ("PUNCT", "_")])
    rng = numpy.random.default_rng(0)
    cases = [RandomScores(rng, 3, labels, inventory) for _ in range(60)]
    for case in cases:
        case.sentence = cases[0].sentence
    every = (
        (heads, own, bundles)
        for heads in product(range(4), repeat=3)
        if not find_defect(heads)
        for own in product(*(range(5) if head else [5] for head in heads))
        for bundles in product(range(3), repeat=3)
    )
    valid = [each for each in every if not violations(cases[0].annotated(*each))]
    gaps = [max(c.score(*each) for each in valid) - c.score(*c.decoded()) for c in cases]
    assert sum(gap < 1e-6 for gap in gaps) >= 54


def untrained(sentences, seed=0):
    """A parser whose scores are noise."""
    settings = Settings(parser="spelling", layers=(), options=SMALL["spelling"])
    model, rng = ParsingModel.create(settings, sentences, seed=seed), numpy.random.default_rng(seed)
    noise = {name: rng.normal(0, 0.25, x.shape) for name, x in model.head.get_weights().items()}
    model.head.set_weights(noise)
    return model


def always(model, label):
    values = model.head.get_weights()
    values["labels.bias"][model.head.label_ids[label]] += 50
    model.head.set_weights(values)
    return model


def parsed(model, sentences, *, rules=True, keep=False):
    model.head.obeys_rules = rules
    return predict([model], sentences, keep=keep)[0]


@pytest.fixture
def model():
    return untrained(one_word_each(BUNDLES))


@pytest.fixture
def texts():
    rng = numpy.random.default_rng(1)
    return [random_words(rng, length) for length in rng.integers(1, 12, 40)]


def test_the_parser_gives_valid_trees_and_changes_only_invalid_ones(model, texts):
    free, bound = parsed(model, texts, rules=False), parsed(model, texts)
    assert len(rejected(free)) > 10
    assert rejected(bound) == {}
    assert [a != b for a, b in zip(free, bound, strict=True)] == [bool(violations(s)) for s in free]


def test_a_sentence_is_parsed_alike_in_any_batch(model, texts):
    assert parsed(model, texts) == [parsed(model, [text])[0] for text in texts]


def test_confidences_are_those_of_the_arcs_chosen(model, texts):
    bound = parsed(model, texts)
    for ours, kept in zip(bound, parsed(model, bound, rules=False, keep=True), strict=True):
        numpy.testing.assert_allclose(ours.head_confidence, kept.head_confidence, rtol=1e-3)
        numpy.testing.assert_allclose(ours.label_confidence, kept.label_confidence, rtol=1e-3)


def test_the_lemma_goes_with_the_tag_chosen(texts):
    taught = [replace(s, lemmas=(s.tags[0].lower(),)) for s in one_word_each(BUNDLES)]
    model = always(untrained(taught), "det")
    texts = [replace(text, words=("w",) * len(text)) for text in texts]
    free, bound = parsed(model, texts, rules=False), parsed(model, texts)
    assert [s.tags for s in free] != [s.tags for s in bound]
    for s in bound:
        words = zip(s.tags, s.tree.labels, strict=True)
        assert list(s.lemmas) == ["_" if x == "goeswith" else tag.lower() for tag, x in words]


def test_what_is_kept_stays_even_if_it_is_invalid(model):
    tree = Tree((3, 3, 0, 3), ("nsubj", "nsubj", "root", "det"))
    given = Sentence(tuple("abcd"), tree, ("NOUN", "NOUN", "VERB", "NOUN"))
    [found] = parsed(model, [given], keep=True)
    assert (found.tree, found.tags) == (given.tree, given.tags)


def test_what_is_filled_in_suits_what_is_kept(model):
    tree = Tree((NO_HEAD, 3, 0, 3), ("aux", "_", "root", "det"))
    given = Sentence(tuple("abcd"), tree, ("_", "PUNCT", "VERB", "_"))
    assert violations(parsed(model, [given], rules=False, keep=True)[0])
    [found] = parsed(model, [given], keep=True)
    assert (found.tags[0], found.tree.labels[1]) == ("AUX", "punct")
    assert violations(found) == []


@pytest.mark.parametrize(("tag", "label"), [("NN", "det"), ("NOUN", "comp:obj"), ("_", "det")])
def test_another_scheme_is_left_alone(texts, tag, label):
    own = Sentence(("w", "w"), Tree((0, 1), ("root", label)), (tag, tag))
    model = untrained([own] if tag == "_" else [own, *one_word_each(BUNDLES)])
    assert parsed(model, texts) == parsed(model, texts, rules=False)


def test_a_rule_that_the_treebank_often_breaks_is_waived(texts, caplog):
    model = untrained(one_word_each(BUNDLES))
    head_last = Sentence(("w", "w"), Tree((2, 0), ("conj", "root")), ("NOUN", "NOUN"))
    model.extend([head_last] * 3)
    assert "order:conj" in caplog.text
    model.extend(one_word_each(BUNDLES))
    found = parsed(always(model, "conj"), texts)
    assert {each.rule for s in found for each in violations(s)} == {"order:conj"}


def test_no_shipped_language_waives_a_rule():
    for file in weights.FOLDER.glob(f"*{weights.SUFFIX}"):
        assert WAIVED not in str(stored_header(file))


def test_a_doc_tells_the_parser_where_it_has_no_space():
    words, spaces = ["a", "b", "\n", "c", "d"], [False, False, False, True, False]
    notes = space_notes(Doc(shipped("en").vocab, words=words, spaces=spaces))
    fused = Segment(range(5), [0, 1, 3, 3, 4], tuple("abcxd"))
    assert fused.notes_of_words(notes) == (NO_SPACE, "_", NO_SPACE, "_", NO_SPACE)
