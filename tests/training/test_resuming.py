"""A run that is killed goes on where it stopped, to the same result."""

import math
import signal
import subprocess
import sys

import pytest
from support import ENGLISH, SMALL

from spacy_depprobe.model import ParsingModel
from spacy_depprobe.training import checkpoints

#: Runs the command, and sends itself a signal at the nth call of a method.
DYING = """
import os, signal, sys
from spacy_depprobe.cli import main
from spacy_depprobe.store import features as store
from spacy_depprobe.model import ParsingModel
from spacy_depprobe.training import checkpoints

signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
store._SHARD_WORDS, checkpoints.SAVE_INTERVAL = 40, 0
owner, name, number = {where}
method, calls = getattr(owner, name), []

def dying(*args, **kwargs):
    calls.append(1)
    if len(calls) == number:
        os.kill(os.getpid(), {signal})
    return method(*args, **kwargs)

setattr(owner, name, dying)
sys.exit(main(sys.argv[1:]))
"""


def weights(folder):
    files = [*folder.glob("*/weights.safetensors"), folder / "tokenizer"]
    return {file.relative_to(folder): file.read_bytes() for file in files}


@pytest.mark.parametrize(
    ("where", "sent", "said"),
    [
        ('os, "fsync", 6', signal.SIGKILL, "Encoding"),
        ('ParsingModel, "learn", 75', signal.SIGKILL, "Resuming arcprobe after batch"),
        ('ParsingModel, "learn", 75', signal.SIGINT, "Resuming arcprobe after batch"),
    ],
    ids=["killed while storing", "killed while training", "Ctrl-C"],
)
def test_a_stopped_command_resumes(
    where, sent, said, cli, tiny, tmp_path, cache, monkeypatch, encoded
):
    monkeypatch.setattr("spacy_depprobe.store.features._SHARD_WORDS", 40)
    command = [
        "train",
        str(ENGLISH),
        "--encoder",
        tiny,
        "--parser",
        "arcprobe",
        "--set",
        "epochs=4",
        "-o",
    ]
    script = DYING.format(where=where, signal=int(sent))
    stopped = subprocess.run(
        [sys.executable, "-c", script, *command, tmp_path / "resumed"],
        capture_output=True,
        text=True,
    )
    assert stopped.returncode == (130 if sent == signal.SIGINT else -sent)
    assert "Traceback" not in stopped.stderr
    assert not (tmp_path / "resumed").exists()
    assert said in cli(*command, tmp_path / "resumed").err
    assert len(encoded) < 30
    monkeypatch.setenv("DEPPROBE_CACHE", str(tmp_path / "fresh"))
    cli(*command, tmp_path / "unbroken")
    assert weights(tmp_path / "resumed") == weights(tmp_path / "unbroken")


@pytest.fixture
def resumed(cli, tmp_path, cache, monkeypatch):
    """Run a command unbroken, and again with a stop at a batch. How many batches each run took."""

    def run(*command, stop_at):
        learn, counts = ParsingModel.learn, []

        def counted(*args):
            if len(counts) == 2 and counts[1] == stop_at % counts[0]:
                raise KeyboardInterrupt
            counts[-1] += 1
            return learn(*args)

        monkeypatch.setattr(checkpoints, "SAVE_INTERVAL", 0)
        monkeypatch.setattr(checkpoints, "_SAVING_SHARE", math.inf)
        monkeypatch.setattr(ParsingModel, "learn", counted)
        for folder, fails in (("unbroken", False), ("resumed", True), ("resumed", False)):
            counts.append(0)
            cli(*command, "-o", tmp_path / folder, fails=fails)
        assert weights(tmp_path / "resumed") == weights(tmp_path / "unbroken")
        assert not list(cache.glob("runs/*"))
        return counts

    return run


def setting(**values):
    return [f"--set={name}={value}" for name, value in values.items()]


@pytest.mark.parametrize(
    ("parser", "options", "stop_at"),
    [
        ("depprobe", {"schedule": "plateau", "learn_rate": 0.3, "dropout": 0.1}, 7),
        ("depprobe", {"dropout": 0.1}, 6),
        ("graph", {}, 4),
        ("biaffine_finetuned", {}, 4),
        ("spelling", {"buckets": 2**17}, 4),
    ],
    ids=["plateau", "between epochs", "torch", "fine-tuned", "sparse table"],
)
def test_no_batch_is_lost_or_repeated(parser, options, stop_at, resumed, tiny):
    values = {**SMALL.get(parser, {}), **options, "epochs": 3, "min_batches": 3, "batch_size": 8}
    command = ["train", ENGLISH, "--encoder", tiny, "--parser", parser, *setting(**values)]
    assert resumed(*command, stop_at=stop_at) == [9, stop_at, 9 - stop_at]


@pytest.mark.parametrize("more", [["--full"], ["--folds", 2]], ids=["heads", "folds"])
def test_the_finished_parts_of_a_job_are_not_trained_again(more, resumed, tiny):
    command = ["train", ENGLISH, "--encoder", tiny, "--parser", "arcprobe", *more]
    assert resumed(*command, *setting(epochs=1, min_batches=2), stop_at=-1)[2] == 1
