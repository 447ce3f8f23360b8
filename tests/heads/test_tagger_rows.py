"""What a tagger keeps for each language, and what a language's second treebank shares with it."""

from dataclasses import replace

import numpy
from support import SMALL, TRAIN

from spacy_depprobe.config.settings import Settings
from spacy_depprobe.heads.morphology import survey_morphology
from spacy_depprobe.model import predict
from spacy_depprobe.training import Learner, TrainingData, fit
from spacy_depprobe.treebank import read_conllu

SENTENCES = list(read_conllu(TRAIN))
SETTINGS = Settings(parser="spelling", layers=(), options=SMALL["spelling"])
RECIPE = replace(SETTINGS.kind.recipe, epochs=4, min_batches=15, learn_rate=0.02, dropout=0.0)


def said_in(language, sentences=SENTENCES):
    return [replace(sentence, language=language) for sentence in sentences]


def rows_by_bundle(survey):
    return {
        (code, bundle): row
        for code, facts in survey["languages"].items()
        for bundle, row in zip(facts["bundles"], facts["bundle_rows"], strict=True)
    }


def test_each_bundle_has_a_row_and_keeps_it_when_more_data_comes():
    first = survey_morphology(said_in("en", SENTENCES[:3]) + said_in("de", SENTENCES[:3]), {})
    second = survey_morphology(said_in("en") + said_in("fr"), first)
    before, after = rows_by_bundle(first), rows_by_bundle(second)
    assert before.items() < after.items()
    assert sorted(after.values()) == list(range(second["bundle_count"]))


def test_a_second_treebank_leaves_its_language_the_conventions_of_the_first():
    other = [
        replace(s, tags=tuple("PRON" if tag == "DET" else tag for tag in s.tags))
        for s in said_in("en+Other")
    ]
    model = fit(Learner(SETTINGS, RECIPE), TrainingData({"own": said_in("en"), "other": other}, []))

    def tags(language):
        parses = predict([model], said_in(language))[0]
        pairs = zip(SENTENCES, parses, strict=True)
        return [y for a, b in pairs for x, y in zip(a.tags, b.tags, strict=True) if x == "DET"]

    assert numpy.mean(numpy.equal(tags("en"), "DET")) > 0.9
    assert numpy.mean(numpy.equal(tags("en+Other"), "PRON")) > 0.9
