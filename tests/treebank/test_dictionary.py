import pickle
import random

import pytest
from simplemma.strategies.dictionaries import DefaultDictionaryFactory

from spacy_depprobe.system.cache import cache_contents, trim_cache
from spacy_depprobe.treebank.dictionary import Dictionary, dictionary_of, without_accents


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPPROBE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_every_form_has_the_lemma_that_simplemma_lists():
    listed, ours = DefaultDictionaryFactory().get_dictionary("id"), dictionary_of("id")
    assert {form: ours.lemma(form) for form in listed} == dict(listed)
    for form in random.Random(0).sample(sorted(listed), 500):
        for near in (form[:-1], form + "a", form.upper()):
            assert ours.lemma(near) == listed.get(near)


@pytest.mark.parametrize("word", ["", " ", "\0", "\ud800", "\U0010ffff", "e" * 100_000])
def test_what_is_no_word_is_not_found(word):
    assert word not in dictionary_of("fr")
    assert dictionary_of("fr").with_accents(word) == []


def test_languages_without_a_list_and_with_a_shared_one():
    assert dictionary_of("xx") is dictionary_of("ja") is dictionary_of("../en") is None
    assert dictionary_of("hr") is dictionary_of("sr") is not None
    assert pickle.loads(pickle.dumps(dictionary_of("hr"))) is dictionary_of("hr")


def test_faults_of_the_lists_are_mended():
    assert dictionary_of("de").lemma("atmen") == "atmen"
    assert dictionary_of("pt").lemma("adiados") == "adiar"


def test_forms_that_start_alike_are_found():
    near = dict(dictionary_of("it").around("lava", "lav"))
    assert near["lavano"] == "lavare"
    assert all(form.startswith("lav") for form in near)


def test_accents_are_put_back():
    assert dictionary_of("fr").with_accents("fenetres") == ["fenêtres"]
    assert {"élève", "élevé"} <= set(dictionary_of("fr").with_accents("eleve"))
    assert without_accents("żółwiątko") == "zolwiatko"
    assert without_accents("한국어") == "한국어"


def test_the_index_is_kept_in_the_cache_and_made_again_if_damaged(cache):
    assert Dictionary("id").lemma("membaca") == "baca"
    (file,) = (cache / "dictionaries").iterdir()
    whole = file.read_bytes()
    for damaged in (b"", b"not a database", whole[: len(whole) // 2]):
        file.write_bytes(damaged)
        assert Dictionary("id").lemma("membaca") == "baca"
        assert file.read_bytes() == whole
    assert cache_contents() == {"dictionaries of lemmas": len(whole)}
    assert trim_cache(0) == len(whole)


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.write_text("a file in the folder's place")
    assert Dictionary("id").lemma("membaca") == "baca"
