"""`parse` on folders. In most tests this process stands in for the workers."""

import gzip
import json
import shutil

import pytest
import spacy
from support import DEV, TEST
from ud_tools import format_errors

from spacy_depprobe.cli import main
from spacy_depprobe.corpora import pieces
from spacy_depprobe.corpora.folder_outputs import output_names
from spacy_depprobe.corpora.inputs import Input
from spacy_depprobe.corpora.parsing import Job
from spacy_depprobe.parsing.text import TextOptions
from spacy_depprobe.system import files
from spacy_depprobe.treebank import read_conllu

TEXTS = [sentence.comments["text"] for sentence in read_conllu(TEST)]
TEXT = "".join(f"{text}\n\n" for text in TEXTS * 2)


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 100)
    monkeypatch.setattr(pieces, "PIECE_WORDS", 15)


@pytest.fixture
def parsed(monkeypatch, no_processes):
    """The pieces that are parsed."""
    seen, parse = [], Job.parse

    def spy(job, piece, *rest):
        seen.append(piece)
        return parse(job, piece, *rest)

    monkeypatch.setattr(Job, "parse", spy)
    return seen


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "corpus"
    (folder / "deep").mkdir(parents=True)
    (folder / ".hidden").write_bytes(b"\xff")
    (folder / "a.txt").write_text(TEXT)
    (folder / "deep" / "b.conllu.gz").write_bytes(gzip.compress(DEV.read_bytes()))
    records = [{"id": "first", "body": "Dogs bark.\r\n\r\nCats sleep."}, {"body": " "}]
    records += [{"body": text} for text in TEXTS]
    (folder / "c.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return folder


def contents(folder):
    found = (p for p in folder.rglob("*.conllu*") if ".depprobe" not in p.parts)
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in found}


def test_each_file_is_parsed_as_it_is_alone(cli, model, corpus, tmp_path, parsed):
    cli("parse", corpus, "-o", tmp_path / "out", "-m", model, "--field", "body")
    found = contents(tmp_path / "out")
    assert sorted(found) == ["a.conllu", "c.conllu", "deep/b.conllu.gz"] and len(parsed) > 6
    alone = cli("parse", corpus / "a.txt", "-m", model).out
    assert found["a.conllu"].decode() == alone.replace("sent_id = ", "sent_id = a.conllu-")
    assert gzip.decompress(found["deep/b.conllu.gz"]).decode() == cli("parse", DEV, "-m", model).out
    comments = [sentence.comments for sentence in read_conllu(tmp_path / "out" / "c.conllu")]
    assert [each["text"] for each in comments] == ["Dogs bark.", "Cats sleep.", *TEXTS]
    assert [each.get("newdoc id") for each in comments[:4]] == ["first", None, "3", "4"]
    assert [each["sent_id"] for each in comments[-2:]] == [
        f"c.conllu-{len(comments) - n}" for n in (1, 0)
    ]
    alone = cli("parse", corpus / "c.jsonl", "-m", model, "--field", "body")
    assert alone.out == found["c.conllu"].decode().replace("c.conllu-", "")
    assert "'body' is empty" in alone.err


def test_one_gzipped_file(cli, model, corpus, tmp_path):
    for _ in range(2):
        cli("parse", corpus / "deep" / "b.conllu.gz", "-m", model, "-o", tmp_path / "b.conllu.gz")
    written = gzip.decompress((tmp_path / "b.conllu.gz").read_bytes()).decode()
    assert written == cli("parse", DEV, "-m", model).out


def test_processes_and_a_cluster_give_the_same_bytes(cli, model, corpus, tmp_path):
    from distributed import LocalCluster

    options = ("-m", model, "--field", "body")
    cli("parse", corpus, "-o", tmp_path / "jobs", *options, "--jobs", 2)
    on_loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", **on_loopback
    ) as cluster:
        where = ("--scheduler", cluster.scheduler_address)
        cli("parse", corpus, "-o", tmp_path / "cluster", *options, *where)
    assert contents(tmp_path / "jobs") == contents(tmp_path / "cluster") != {}


def test_a_stopped_run_resumes_within_a_file(cli, model, corpus, tmp_path, parsed, monkeypatch):
    command = ["parse", str(corpus), "-m", str(model), "--field", "body", "-o"]
    cli(*command, tmp_path / "whole")
    everything, parse_piece = list(parsed), Job.parse

    def stopping(job, piece, *rest):
        if piece == everything[2]:
            raise KeyboardInterrupt
        return parse_piece(job, piece, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Job, "parse", stopping)
        assert main([*command, str(tmp_path / "out")]) == 130
    assert contents(tmp_path / "out") == {}
    [part] = (tmp_path / "out").rglob("*.part")
    part.write_bytes(part.read_bytes() + b"# half a pie")
    for expected in (everything[2:], []):
        parsed.clear()
        cli(*command, tmp_path / "out")
        assert parsed == expected
        assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_changed_input_or_setting_is_parsed_again(cli, model, corpus, tmp_path, parsed):
    command = ("parse", corpus, "-m", model, "--field", "body", "-o", tmp_path / "out")
    cli(*command)
    (corpus / "a.txt").write_text("Dogs bark.")
    assert "1 parsed now, 2 before" in cli(*command).err
    corrected = tmp_path / "out" / "c.conllu"
    corrected.write_text("# corrected by hand\n" + corrected.read_text())
    assert "c.conllu has been edited" in cli(*command, "--confidence", fails=True).err
    assert corrected.read_text().startswith("# corrected by hand")
    assert "HeadConfidence" in (tmp_path / "out" / "a.conllu").read_text()


def test_a_corpus_has_each_sent_id_once_and_marks_its_paragraphs(cli, model, tmp_path, parsed):
    for name in ("a b.txt", "a/b.txt", "a:b.txt", "a b.txt.gz"):
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("Dogs bark. Cats sleep.\n\n\nBirds sing.\n")
    cli("parse", tmp_path / "in", "-m", model, "-o", tmp_path / "out")
    lines = [
        line
        for f in contents(tmp_path / "out")
        for _, line in files.read_lines(tmp_path / "out" / f)
    ]
    (joined := tmp_path / "all.conllu").write_text("\n".join(lines) + "\n")
    comments = [sentence.comments for sentence in read_conllu(joined)]
    assert len({each["sent_id"] for each in comments}) == 12
    assert ["newpar" in each for each in comments] == [True, False, True] * 4
    assert "sent-id" not in format_errors(joined, level=2)


@pytest.fixture
def run(cli, model, tmp_path, parsed):
    """Parse a folder into ``out``, after a first run on ``in``, which has two texts."""

    def run(folder="in", **how):
        return cli("parse", tmp_path / folder, "-m", model, "-o", tmp_path / "out", **how).err

    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.txt").write_text("Dogs bark.")
    (tmp_path / "in" / "b.txt").write_text("Cats sleep.")
    run()
    return run


def test_a_second_corpus_keeps_the_first_ones_files(run, tmp_path):
    first = contents(tmp_path / "out")
    (tmp_path / "other").mkdir()
    for name in ("a.txt", "c.txt"):
        (tmp_path / "other" / name).write_text("Birds sing.")
    assert "a.conllu is the result of other input" in run("other", fails=True)
    assert first.items() < contents(tmp_path / "out").items()
    assert "0 parsed now, 2 before" in run() and (tmp_path / "out" / "c.conllu").exists()


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda a: a.unlink(), []),
        (lambda a: a.rename(a.with_name("z.txt")), ["z.conllu"]),
        (lambda a: a.write_bytes(b"caf\xe9"), []),
        (lambda a: a.with_suffix(".csv").write_text("text\nHi."), ["a.csv.conllu", "a.txt.conllu"]),
    ],
    ids=["removed", "renamed", "bad", "twin"],
)
def test_an_output_without_its_input_is_set_aside(run, tmp_path, change, left, request):
    old = (tmp_path / "out" / "a.conllu").read_bytes()
    change(tmp_path / "in" / "a.txt")
    assert "Moved" in run(fails=request.node.callspec.id == "bad")
    assert set(contents(tmp_path / "out")) == {"b.conllu", *left}
    assert [file.read_bytes() for file in tmp_path.glob("out/.depprobe/stale/*/a.conllu")] == [old]


def test_an_output_that_was_cut_short_does_not_pass_for_finished(run, tmp_path):
    whole = (output := tmp_path / "out" / "a.conllu").read_bytes()
    output.write_bytes(whole[:40])
    assert "a.conllu has been edited or cut short" in run(fails=True)
    (tmp_path / "in" / "a.txt").rename(tmp_path / "a.txt")
    assert "stays, since it was edited" in run() and output.read_bytes() == whole[:40]
    (tmp_path / "a.txt").rename(tmp_path / "in" / "a.txt")
    output.write_bytes(b"")
    assert "1 parsed now" in run() and output.read_bytes() == whole


def test_a_moved_project_goes_on(run, cli, model, tmp_path):
    for name in ("in", "out"):
        shutil.move(tmp_path / name, tmp_path / "moved" / name)
    (tmp_path / "moved" / "in" / "a.txt").write_text("Birds sing.")
    err = cli("parse", tmp_path / "moved" / "in", "-m", model, "-o", tmp_path / "moved" / "out").err
    assert "1 parsed now, 1 before" in err


@pytest.mark.parametrize("run_between", [True, False])
def test_a_renamed_input_folder_goes_on(run, tmp_path, run_between):
    (tmp_path / "in" / "deep").mkdir()
    for name in ("deep/c.txt", "d.txt", "e.txt", "f.txt"):
        (tmp_path / "in" / name).write_text(f"We read {name}.")
    run()
    renamed = (tmp_path / "in").rename(tmp_path / "renamed")
    if run_between:
        assert "0 parsed now, 6 before" in run("renamed")
    (renamed / "a.txt").write_text("Birds sing.")
    (renamed / "b.txt").rename(renamed / "z.txt")
    (renamed / "deep" / "c.txt").unlink()
    assert "2 parsed now, 3 before" in run("renamed")
    found = contents(tmp_path / "out")
    assert set(found) == {f"{name}.conllu" for name in "adefz"} and b"Birds" in found["a.conllu"]


def test_a_deleted_batch_keeps_its_outputs_though_the_next_has_one_of_its_files(run, tmp_path):
    (other := tmp_path / "other").mkdir()
    (tmp_path / "in" / "a.txt").rename(other / "a.txt")
    (other / "c.txt").write_text("Birds sing.")
    shutil.rmtree(tmp_path / "in")
    run("other")
    assert set(contents(tmp_path / "out")) == {"a.conllu", "b.conllu", "c.conllu"}


def test_a_deleted_batch_that_looks_renamed_loses_no_output(run, tmp_path):
    (tmp_path / "in" / "news.txt").write_text("It rained.")
    run()
    old = (tmp_path / "out" / "news.conllu").read_bytes()
    shutil.copytree(tmp_path / "in", tmp_path / "other")
    (tmp_path / "other" / "news.txt").write_text("It snowed.")
    shutil.rmtree(tmp_path / "in")
    assert "Moved" in run("other")
    assert [f.read_bytes() for f in tmp_path.glob("out/.depprobe/stale/*/news.conllu")] == [old]


def test_two_batches_share_no_sent_id(run, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "a.txt").write_text("Birds sing.")
    (tmp_path / "other" / "a.csv").write_text("text\nHi.")
    run("other")
    ids = [s.comments["sent_id"] for f in tmp_path.glob("out/*.conllu") for s in read_conllu(f)]
    assert len(set(ids)) == len(ids) == 4


def test_the_first_releases_records_still_vouch_for_its_outputs(run, tmp_path):
    for receipt in tmp_path.glob("out/.depprobe/*.json"):
        old = {"key": "0", "pieces": 1, "sentences": 1, "size": 9, "finished": True}
        old["written"] = files.read_json(receipt)["record"]["written"][-1:]
        files.write_json(receipt, {"record": old})
    assert "2 parsed now" in run()


BAD_FILES = {
    "latin.txt": (TEXT.encode() + b"caf\xe9", f"line {TEXT.count(chr(10)) + 1}: not UTF-8"),
    "cut.txt.gz": (gzip.compress(TEXT.encode())[:-9], "damaged gzip"),
    "empty.txt": (b"\n", "the file is empty"),
    "late.conllu": (DEV.read_bytes() + b"1\tdog\n", "line 60: expected 10 columns"),
    "broken.jsonl": (b'{"body": "Hi."}\n{"body": ', "line 2: not one JSON object"),
    "other.jsonl": (b'{"text": "Hi."}', "has no field 'body', only ['text']"),
    "number.jsonl": (b'{"body": 7}', "'body' is 7"),
    "list.json": (b'[{"body": "Hi."}]', "a JSON array"),
    "line.txt.gz": (gzip.compress(b"a" * 11_000_000), "line 1: the line is over the limit"),
    "scan.png": (b"\x89PNG", "is an image"),
    "page.html": (b"<p>Hi.</p>", "is HTML"),
}


def test_bad_files_are_reported_and_the_others_finished(cli, model, corpus, tmp_path, parsed):
    for name, (data, _) in BAD_FILES.items():
        (corpus / name).write_bytes(data)
    err = cli("parse", corpus, "-m", model, "--field", "body", "-o", tmp_path / "o", fails=True).err
    for name, (_, cause) in BAD_FILES.items():
        assert any(name in line and cause in line for line in err.splitlines()), name
    assert f"{len(BAD_FILES)} of {len(BAD_FILES) + 3} files" in err
    assert len(contents(tmp_path / "o")) == 3 and not any((tmp_path / "o").rglob("*.part"))


def test_refusals(cli, model, corpus, tmp_path, parsed):
    for arguments, cause in [
        ((corpus,), "give an output folder"),
        ((corpus, "-o", corpus), "would destroy the input"),
        ((corpus, "-o", corpus / "out"), "is inside the input"),
        ((corpus / "deep", "-o", corpus / "a.txt"), "is a file"),
        ((corpus / "a.txt", "--field", "text"), "--field is for"),
        ((corpus / "c.jsonl", "-o", corpus / "a.txt"), "was not written by this command"),
    ]:
        assert cause in cli("parse", *arguments, "-m", model, fails=True).err
    err = cli("parse", corpus, "-o", tmp_path / "o", "-m", tmp_path / "none", fails=True).err
    assert "Not parsed" not in err and str(tmp_path / "none") in err


def test_files_that_would_share_an_output_keep_their_suffixes(tmp_path):
    files = [tmp_path / name for name in ("a.txt", "A.jsonl", "b.txt", "part.1", "c.conllu.gz")]
    names = ["a.txt.conllu", "A.jsonl.conllu", "b.conllu", "part.1.conllu", "c.conllu.gz"]
    assert [path.name for path in output_names(files)] == names


def test_text_without_blank_lines_is_cut_at_full_stops(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("The dog that we saw\nbarked at us.\n" * 100)
    found = list(Input(tmp_path / "a.txt", TextOptions()).pieces())
    assert len(found) > 2 and {piece.lines[-1][1] for piece in found} == {"barked at us."}
    assert [number for piece in found for number, _ in piece.lines] == list(range(1, 201))
    assert [piece.goes_on for piece in found[:2]] == [False, True] and not caplog.text
    (tmp_path / "a.txt").write_text("The dog that we saw\n" * 200)
    assert len(list(Input(tmp_path / "a.txt", TextOptions()).pieces())) > 1
    assert "without a blank line" in caplog.text


def test_a_memory_zone_leaves_no_words_behind(model):
    nlp, sizes, parses = spacy.load(model), [], []
    for number in range(3):
        with nlp.memory_zone():
            doc, _ = nlp.pipe([TEXTS[0], " ".join(f"w{number}x{n}" for n in range(30))])
            parses.append([(token.dep_, token._.head_confidence) for token in doc])
        sizes.append((sum(1 for _ in nlp.vocab), len(nlp.vocab.strings)))
    assert sizes == sizes[:1] * 3
    assert [dep for dep, _ in parses[0]] == [dep for dep, _ in parses[2]]
