"""CoNLL-U files and treebank folders, as users have them."""

import gzip
import shutil
from unicodedata import normalize

import pytest
from hypothesis import given, strategies
from support import DEV, ENGLISH, INPUTS, SAMPLE, SHARED, TEST, TRAIN, chain, conllu, random_heads

from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import find_treebanks, open_treebank, read_conllu, read_sentences
from spacy_depprobe.treebank.trees import find_defect
from spacy_depprobe.treebank.writer import as_conllu

CLEAN = (INPUTS / "ranges_and_empty_nodes.conllu").read_bytes()
REAL = [
    path for part in ("treebanks", "schemes") for path in sorted(SHARED.glob(f"{part}/*/*.conllu"))
]
CELLS = strategies.text(
    strategies.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufffd"),
    min_size=1,
    max_size=6,
)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("reader") / "file.conllu"


def written_back(path):
    return "".join(as_conllu(sentence) for sentence in read_conllu(path)).encode()


@pytest.mark.parametrize(
    "path", [*sorted(SAMPLE.glob("*/*.conllu")), *REAL], ids=lambda path: path.name
)
def test_treebanks_round_trip(path):
    assert written_back(path) == path.read_bytes()


@given(strategies.lists(strategies.tuples(CELLS, CELLS), min_size=1, max_size=5), CELLS)
def test_any_form_comment_or_misc_round_trips(scratch, rows, comment):
    lines = [f"{n}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}" for n, (form, misc) in enumerate(rows, 1)]
    scratch.write_bytes(normalize("NFC", "\n".join([f"#{comment}", *lines, "", ""])).encode())
    assert written_back(scratch) == scratch.read_bytes()


@given(
    strategies.integers(0, len(CLEAN)),
    strategies.integers(0, 30),
    strategies.binary(max_size=8) | strategies.text("\t\n -.0129_#²").map(str.encode),
    strategies.booleans(),
)
def test_any_bytes_give_trees_or_our_own_error(scratch, start, length, inserted, alone):
    scratch.write_bytes(inserted if alone else CLEAN[:start] + inserted + CLEAN[start + length :])
    try:
        assert all(find_defect(s.tree.heads) is None for s in read_sentences(scratch))
        assert all(len(s.spaces()) == len(s) for s in read_conllu(scratch))
    except DepProbeError as error:
        assert "file.conllu" in str(error)


@given(random_heads())
def test_any_tree_is_read_as_it_is(scratch, heads):
    scratch.write_text(conllu([("w", head, "dep") for head in heads]))
    assert list(read_sentences(scratch)[0].tree.heads) == heads


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        b"\n\n" + CLEAN.replace(b"\n\n", b"\n \n\n\n"),
        CLEAN.rstrip(b"\n"),
    ],
    ids=["mark", "crlf", "blank lines", "no last newline"],
)
def test_how_a_file_was_saved_changes_nothing(scratch, saved):
    scratch.write_bytes(saved)
    assert written_back(scratch) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1: the file is empty"),
        (conllu(chain(2), chain(1, "café")).encode("latin-1"), "line 4: not UTF-8"),
        (conllu(chain(2)).encode("utf-16"), "line 1: not UTF-8"),
        (conllu([("a", 0, "root"), ("b", 3, "obj")]).encode(), "line 2: head '3' is out of range"),
        (conllu(chain(2), chain(2)).replace("\n\n", "\n").encode(), "line 3: .*a blank line"),
        (conllu(chain(2, "_")).encode(), "without its text"),
    ],
    ids=range(6),
)
def test_faults_name_file_line_and_cause(scratch, content, message):
    scratch.write_bytes(content)
    with pytest.raises(DepProbeError, match=f"file.conllu.*{message}"):
        read_sentences(scratch)


def folder_of(folder, **files):
    folder.mkdir(parents=True)
    for name, source in files.items():
        shutil.copy(source, folder / f"xx_x-ud-{name.replace('_', '-')}.conllu")
    return folder


def test_training_data_in_parts(tmp_path):
    train, dev = open_treebank(
        folder_of(tmp_path / "a b", train_a=TRAIN, train_b=TEST, dev=DEV)
    ).training_data()
    assert (train, dev) == (read_sentences(TRAIN) + read_sentences(TEST), read_sentences(DEV))


@pytest.mark.parametrize(
    ("split", "said"), [("train", "no dev file"), ("dev", "trains on its dev file")]
)
def test_a_missing_split_is_held_out_and_said(tmp_path, caplog, split, said):
    train, dev = open_treebank(
        folder_of(tmp_path / "x", test=TEST, **{split: TRAIN})
    ).training_data()
    assert (len(train), len(dev)) == (22, 2)
    assert {*train, *dev} == set(read_sentences(TRAIN))
    assert said in caplog.text


def test_a_whole_release(tmp_path, caplog):
    release = tmp_path / "ud treebanks v2"
    shutil.copytree(ENGLISH, release / "UD_English-Sample")
    folder_of(release / "UD_English-Sample" / "not-to-release", train=DEV)
    (release / "UD_English-Sample" / "._en_sample-ud-dev.conllu").write_bytes(b"\0\5\x16\7")
    folder_of(release / "UD_Test-Only", test=TEST)
    (tmp_path / "blank").write_text(conllu(chain(2, "_")))
    folder_of(release / "UD_No-Text", train=tmp_path / "blank")
    english, test_only = find_treebanks(tmp_path / release.name)
    assert (english.language, len(english.files), test_only.name) == ("en", 3, "UD_Test-Only")
    assert "UD_No-Text: shipped without its text" in caplog.text
    with pytest.raises(DepProbeError, match="a target, not a source"):
        test_only.training_data()


def test_a_treebank_folder_may_be_gzipped_and_no_file_counts_twice(tmp_path):
    for split in ("train", "dev"):
        (tmp_path / f"x-{split}.conllu.gz").write_bytes(gzip.compress(TRAIN.read_bytes()))
    (tmp_path / "x-train.conllu").write_bytes(TRAIN.read_bytes())
    train, dev = open_treebank(tmp_path).training_data()
    assert train == dev == list(read_conllu(TRAIN))
