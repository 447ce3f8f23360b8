import json
import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from hypothesis import settings
from support import ENGLISH, make_encoder, trained_pipeline

from spacy_depprobe.cli import main
from spacy_depprobe.corpora import workers

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _session_cache(tmp_path_factory):
    """No test touches the user's own store."""
    os.environ["DEPPROBE_CACHE"] = str(tmp_path_factory.mktemp("store"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty store."""
    monkeypatch.setenv("DEPPROBE_CACHE", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def other_tiny(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("other"), seed=1)


@pytest.fixture(scope="session")
def nlp(tiny):
    return trained_pipeline(tiny)


@pytest.fixture(scope="session")
def model(tiny, tmp_path_factory):
    """A saved ArcProbe pipeline."""
    folder = tmp_path_factory.mktemp("model")
    arguments = [
        "train",
        ENGLISH,
        "-o",
        folder,
        "--encoder",
        tiny,
        "--parser",
        "arcprobe",
        "--set",
        "epochs=2",
    ]
    assert main(list(map(str, arguments))) == 0
    return folder


@pytest.fixture
def cli(capsys):
    """Run the command in this process, expecting success unless ``fails``."""

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        if fails:
            assert err.splitlines()[-1].startswith("error: ")
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def no_processes(monkeypatch):
    """This process stands in for the workers of ``parse``."""
    monkeypatch.setattr(workers, "local_workers", lambda _: workers.this_process())


@pytest.fixture
def stdin(monkeypatch, tmp_path_factory):
    """Give the next command a text on stdin."""
    with ExitStack() as files:

        def give(text):
            (path := tmp_path_factory.mktemp("stdin") / "in").write_text(text, "utf-8")
            monkeypatch.setattr("sys.stdin", files.enter_context(path.open()))

        yield give


@pytest.fixture
def study(cli, tiny):
    """Run a study quickly on the tiny encoder, and return its result."""

    def run(*arguments, parser="arcprobe"):
        quick = ["--set", "epochs=2", "--set", "min_batches=8", "--set", "learn_rate=0.02"]
        return json.loads(
            cli(*arguments, "--encoder", tiny, "--parser", parser, *quick, "--json").out
        )

    return run


@pytest.fixture
def encoded(monkeypatch):
    """Every sentence that any encoder is run on."""
    from spacy_depprobe.encoder.transformer import TransformerEncoder

    seen, encode = [], TransformerEncoder.encode

    def spy(self, sentences, layers):
        seen.extend(sentences)
        return encode(self, sentences, layers)

    monkeypatch.setattr(TransformerEncoder, "encode", spy)
    return seen
