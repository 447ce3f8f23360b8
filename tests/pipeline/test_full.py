"""Complete pipelines, trained on a made-up treebank with both kinds of multiword token."""

import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import pytest
import spacy
from hypothesis import example, given, strategies
from spacy import displacy
from spacy.cli import app
from spacy.cli.train import train as spacy_train
from spacy.matcher import DependencyMatcher, Matcher
from spacy.tokens import Doc, DocBin
from support import SMALL, TEST, config_file, without_trees
from typer.testing import CliRunner
from ud_tools import format_errors, official_scores

from spacy_depprobe import to_conllu
from spacy_depprobe.cli import main
from spacy_depprobe.config.registry import head_class
from spacy_depprobe.parsing import splitting
from spacy_depprobe.pipeline.corpus import read_examples
from spacy_depprobe.treebank.characters import GAP_CHARACTERS

NOUNS = ["chat", "chien", "maire", "village", "train", "port"]
SENTENCE = """\
# sent_id = {a}-{b}
# text = Le {a} du {b} n'entre.
1 Le le DET ART Definite=Def 2 det _ _
2 {a} {a} NOUN NC Number=Sing 7 nsubj _ _
3-4 du _ _ _ _ _ _ _ _
3 de de ADP P _ 5 case _ _
4 le le DET ART Definite=Def 5 det _ _
5 {b} {b} NOUN NC Number=Sing 2 nmod:poss _ _
6-7 n'entre _ _ _ _ _ _ _ SpaceAfter=No
6 n' ne ADV NEG Polarity=Neg 7 advmod _ _
7 entre entrer VERB V Number=Sing|NumType=Card 0 root _ _
8 . . PUNCT PONCT _ 7 punct _ _

"""
TEXT = "Le chat du port n'entre.  Le maire du train n'entre.\n"
QUICK = ["--set", "epochs=3", "--set", "min_batches=25"]


def sentence(a, b):
    lines = SENTENCE.format(a=a, b=b).split("\n")
    return "\n".join(line if line.startswith("#") else line.replace(" ", "\t") for line in lines)


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("UD_Made-Up")
    sentences = [sentence(*pair) for pair in product(NOUNS, NOUNS)]
    (folder / "fr_made-ud-train.conllu").write_text("".join(sentences))
    (folder / "fr_made-ud-dev.conllu").write_text("".join(sentences[::7]))
    return folder


@pytest.fixture(scope="module", params=["--full --parser arcprobe", "--fast"])
def saved(request, treebank, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    flags = ["--encoder", tiny, *request.param.split(), *QUICK]
    assert main(["train", str(treebank), "-o", str(folder), *flags]) == 0
    return folder


@pytest.fixture(scope="module")
def full(saved):
    return spacy.load(saved)


def test_a_doc_shows_tokens_words_tags_and_trees(full):
    doc = full(TEXT)
    first, _ = doc.sents
    assert [token.text for token in first] == ["Le", "chat", "du", "port", "n'", "entre", ".", " "]
    assert (doc[5].pos_, doc[5].lemma_, doc[5].morph.get("Number")) == ("VERB", "entrer", ["Sing"])
    assert [
        (w.text, w.pos, w.dep, w.head.text, w.start_char, w.end_char) for w in doc[2]._.words
    ] == [
        ("de", "ADP", "case", "port", 8, 10),
        ("le", "DET", "det", "port", 8, 10),
    ]
    assert [chunk.text for chunk in first.noun_chunks] == ["Le chat", "port"]


def test_a_treebanks_own_tags_are_learnt_and_scored(full, treebank):
    doc = full(TEXT)
    assert [token.tag_ for token in doc[:7]] == ["ART", "NC", "du=P+ART", "NC", "NEG", "V", "PONCT"]
    assert [word.tag for word in doc[2]._.words] == ["P", "ART"]
    assert full.meta["performance"]["xpos_xpos"] == 1
    scores = full.evaluate(list(read_examples(treebank / "fr_made-ud-dev.conllu", full.vocab)))
    assert scores["tag_acc"] == scores["xpos_xpos"] == 1


def test_assembling_keeps_the_segmenter_that_a_component_came_with(full, saved, tmp_path):
    sources = "".join(f'[components.{name}]\nsource = "{saved}"\n' for name in full.pipe_names)
    (tmp_path / "my.cfg").write_text(
        f'[nlp]\nlang = "fr"\npipeline = {json.dumps(full.pipe_names)}\n'
        f'[nlp.tokenizer]\n@tokenizers = "spacy-depprobe.Segmenter.v1"\n[components]\n{sources}'
    )
    done = CliRunner().invoke(app, ["assemble", str(tmp_path / "my.cfg"), str(tmp_path / "out")])
    assert done.exit_code == 0, done.output
    assembled = spacy.load(tmp_path / "out")
    assert assembled.tokenizer.to_bytes() == full.tokenizer.to_bytes()
    assert to_conllu(assembled(TEXT)) == to_conllu(full(TEXT))


def test_keep_fills_in_every_blank_column(saved, cli, tmp_path):
    rows = [line.split("\t") for line in sentence("chat", "port").split("\n")]
    for row in rows[2:-2]:
        row[2:8] = ["mine", *"_____"] if row[0] == "2" else "______"
    (tmp_path / "in.conllu").write_text("\n".join(map("\t".join, rows)))
    parsed = cli("parse", tmp_path / "in.conllu", "-m", saved, "--keep").out
    expected = sentence("chat", "port").replace("chat\tchat", "chat\tmine")
    assert parsed.replace(":poss", "") == expected.replace(":poss", "")


def test_matchers_and_displacy_work(full):
    doc, tokens, trees = full(TEXT), Matcher(full.vocab), DependencyMatcher(full.vocab)
    tokens.add("x", [[{"LEMMA": "ne"}, {"POS": "VERB", "MORPH": {"IS_SUPERSET": ["Number=Sing"]}}]])
    subject = {"LEFT_ID": "v", "REL_OP": ">", "RIGHT_ID": "s", "RIGHT_ATTRS": {"DEP": "nsubj"}}
    trees.add("x", [[{"RIGHT_ID": "v", "RIGHT_ATTRS": {"POS": "VERB"}}, subject]])
    assert len(tokens(doc)) == 2
    assert [doc[found[1]].text for _, found in trees(doc)] == ["chat", "maire"]
    assert "nsubj" in displacy.render(doc)


def test_the_command_and_a_stored_doc_give_the_same_valid_conllu(full, saved, cli, tmp_path):
    (tmp_path / "in.txt").write_text(TEXT)
    (tmp_path / "gold.conllu").write_text(sentence("chat", "port") + sentence("maire", "train"))
    cli("parse", tmp_path / "in.txt", "-m", saved, "-o", tmp_path / "out.conllu")
    assert format_errors(tmp_path / "out.conllu", level=2) == ""
    scores = official_scores(
        tmp_path / "gold.conllu", tmp_path / "out.conllu", ("MLAS", "BLEX", "XPOS")
    )
    assert scores == {"mlas": 100, "blex": 100, "xpos": 100}
    stored = DocBin(docs=[full(TEXT)], store_user_data=True).to_bytes()
    [doc] = DocBin().from_bytes(stored).get_docs(spacy.blank("xx").vocab)
    assert to_conllu(doc) == (tmp_path / "out.conllu").read_text()


ODD = strategies.sampled_from(
    [*GAP_CHARACTERS, *'\u200c\u200d\u0301\u1161한🙂.«»"\0', "du", "www.", "n'a"]
)


@given(strategies.lists(ODD | strategies.characters(codec="utf-8"), max_size=40).map("".join))
@example(" \u200f a\u200e ")
def test_every_character_is_in_one_token_and_the_text_is_kept(full, text):
    doc = full(text)
    assert doc.text == text
    words = [token for token in doc if token.text.strip(GAP_CHARACTERS)]
    assert all(token.text == token.text.strip(GAP_CHARACTERS) for token in words)
    visible = str.maketrans("", "", GAP_CHARACTERS)
    assert "".join(token.text for token in words).translate(visible) == text.translate(visible)


def test_a_long_text_is_split_as_a_short_one_is(full, saved, cli, tmp_path, monkeypatch):
    text = "Le chat du port n'entre. Le maire du train n'entre. Le port du\nchien n'entre. " * 30
    (tmp_path / "in.txt").write_text(text)
    expected = to_conllu(full(text))
    monkeypatch.setattr(splitting, "_WINDOW", 330)
    assert expected.count("# text") == 90
    assert to_conllu(full(text)) == expected == cli("parse", tmp_path / "in.txt", "-m", saved).out


def test_given_words_and_sentences_are_kept(full):
    words = ["Le", "chat", "du", "port", ".", "Le", "train"]
    doc = full(Doc(full.vocab, words=words, sent_starts=[True] + [False] * 6))
    assert [[token.text for token in each] for each in doc.sents] == [words]


def test_conllu_keeps_its_tags_unless_asked(saved, cli, tmp_path):
    gold, path = sentence("chat", "port"), tmp_path / "in.conllu"
    path.write_text(gold.replace("NOUN", "X").replace("entrer", "_"))
    assert without_trees(cli("parse", path, "-m", saved).out) == without_trees(path.read_text())
    assert without_trees(cli("parse", path, "-m", saved, "--tag").out) == without_trees(gold)
    path.write_text(gold.replace("# text = Le chat", "# text = Le train"))
    assert "\ttrain\ttrain\tNOUN" in cli("parse", path, "-m", saved, "--raw").out
    path.write_text(gold.replace("# text", "# note"))
    assert "# text" in cli("parse", path, "-m", saved, "--raw", fails=True).err


def test_the_official_scorer_reads_a_raw_parse_of_forms_with_direction_marks(saved, cli, tmp_path):
    marked = sentence("chat", "port").replace("chat", "\u200fchat").replace("port", "port\u200e")
    (gold := tmp_path / "gold.conllu").write_text(marked, "utf-8")
    cli("parse", gold, "--raw", "-m", saved, "-o", tmp_path / "raw.conllu")
    assert official_scores(gold, tmp_path / "raw.conllu", ["Words"]) == {"words": 100}


def test_tagging_without_a_tagger_is_refused(model, cli, treebank):
    dev = treebank / "fr_made-ud-dev.conllu"
    assert "--full" in cli("parse", dev, "-m", model, "--tag", fails=True).err


def test_it_survives_bytes_and_pickling(full, saved):
    expected = to_conllu(full(TEXT))
    assert to_conllu(spacy.load(saved).from_bytes(full.to_bytes())(TEXT)) == expected
    assert to_conllu(pickle.loads(pickle.dumps(full))(TEXT)) == expected


def test_threads_get_their_own_analyses_from_the_first_call_on(full, saved):
    texts = [f"Le {a} du {b} n'entre. " * len(b) for a, b in product(NOUNS, NOUNS[:3])]
    with ThreadPoolExecutor(4) as pool:
        found = list(map(to_conllu, pool.map(spacy.load(saved), texts)))
    assert found == [to_conllu(full(text)) for text in texts]


def test_an_overwritten_segmenter_is_named(saved, cli, tmp_path):
    file = shutil.copytree(saved, tmp_path / "model") / "tokenizer"
    file.write_bytes(file.read_bytes()[:-2048] + b"\1" * 2048)
    assert f"{file} is damaged" in cli("parse", TEST, "-m", file.parent, fails=True).err


def test_the_tagger_and_the_parser_share_one_pass(full, encoded):
    full(TEXT)
    assert len(encoded) == (2 if "tagger" in full.pipe_names else 0)


def test_a_complete_pipeline_can_be_continued(saved, cli, tmp_path):
    (tmp_path / "new.conllu").write_text(sentence("quai", "port").replace("=Sing", "=Dual") * 4)
    flags = ["--init-from", saved, "--lang", "wa", "--set", "epochs=1", "--set", "min_batches=2"]
    cli("train", tmp_path / "new.conllu", "-o", tmp_path / "new", *flags)
    nlp = spacy.load(tmp_path / "new")
    tagger = next(pipe for name, pipe in nlp.pipeline if name.startswith("tagger"))
    assert "Number=Dual" in tagger.parsing_model.head.spec.survey["features"]
    assert [word.lemma for word in nlp(TEXT)[2]._.words] == ["de", "le"]


def test_a_missing_column_is_left_empty_with_a_message(treebank, tiny, cli, tmp_path):
    rows = [line.split("\t") for line in sentence("chat", "port").split("\n")]
    text = "\n".join("\t".join([*row[:2], "_", *row[3:]] if row[1:] else row) for row in rows)
    (tmp_path / "in.conllu").write_text(text * 3)
    flags = ["--fast", "--encoder", tiny, "--set", "epochs=1", "--set", "min_batches=2", "--json"]
    trained = cli("train", tmp_path / "in.conllu", "-o", tmp_path / "model", *flags)
    assert "no lemmas" in trained.err
    assert {"words", "upos", "las"} <= json.loads(trained.out).keys() - {"lemmas"}
    assert not spacy.load(tmp_path / "model")(TEXT).has_annotation("LEMMA")


@pytest.mark.parametrize("name", ["full", "tagger"])
def test_spacy_trains_it(name, treebank, tiny, tmp_path, monkeypatch):
    segmenter = head_class("segmenter")
    brief = replace(segmenter.kind.recipe, epochs=3, min_batches=15)
    monkeypatch.setattr(segmenter, "kind", replace(segmenter.kind, recipe=brief))
    component = "tagger_parser" if name == "full" else name
    overrides = {f"components.{component}.{key}": x for key, x in SMALL["spelling"].items()}
    overrides |= {f"paths.{x}": str(treebank / f"fr_made-ud-{x}.conllu") for x in ("train", "dev")}
    overrides |= {f"components.{component}.encoder": tiny, "training.max_epochs": 3}
    spacy_train(config_file(name, tmp_path), tmp_path, overrides=overrides)
    doc = spacy.load(tmp_path / "model-best")("Le chat du port n'entre.")
    assert [token.pos_ for token in doc[:2]] == ["DET", "NOUN"]
    assert len(doc[2]._.words) == (2 if name == "full" else 1)
    assert doc.has_annotation("DEP") == (name == "full")


def test_texts_that_are_segmented_together_come_out_as_each_does_alone(full, monkeypatch):
    texts = [TEXT, "", " \n", "Le chat du", "port n'entre.\r", "\ufeff Le port", TEXT * 3]
    alone, passes = [full(text) for text in texts], []
    read = splitting.Splitter._read
    monkeypatch.setattr(splitting.Splitter, "_read", lambda *a: passes.append(1) or read(*a))
    given = [*texts[:3], full.make_doc(texts[3]), *texts[4:]]
    pairs = list(full.pipe(zip(given, texts, strict=True), as_tuples=True))
    assert len(passes) == 2
    for docs in ([doc for doc, _ in pairs], list(full.pipe(iter(texts), batch_size=2))):
        assert [doc.text for doc in docs] == texts == [context for _, context in pairs]
        assert list(map(to_conllu, docs)) == list(map(to_conllu, alone))


def test_a_batch_is_held_to_spacys_limit_on_length(full, monkeypatch):
    monkeypatch.setattr(full, "max_length", 20)
    with pytest.raises(ValueError, match="E088"):
        list(full.pipe(["Le chat.", TEXT]))


def test_a_large_batch_parses_as_its_sentences_do_alone(full):
    texts = [
        f"Le {a} du {b} {'port ' * n}n'entre." for n, (a, b) in enumerate(product(NOUNS, NOUNS))
    ]
    for together, alone in zip(full.pipe(texts), map(full, texts), strict=True):
        assert to_conllu(together) == to_conllu(alone)
        sure = [[token._.head_confidence for token in doc] for doc in (together, alone)]
        assert sure[0] == pytest.approx(sure[1], abs=1e-4)
