"""A run that is killed goes on where it stopped, to the same result."""

import signal
import subprocess
import sys

import pytest
from support import ENGLISH, SMALL

from spacy_depprobe.model import ParsingModel
from spacy_depprobe.training import state

#: Runs the command, and sends itself a signal at the nth call of a method.
DYING = """
import os, signal, sys
from spacy_depprobe.cli import main
from spacy_depprobe.store import features as store
from spacy_depprobe.model import ParsingModel
from spacy_depprobe.training import state

signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
store._SHARD_WORDS, state.SAVE_INTERVAL = 40, 0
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
    return next(folder.glob("*/weights.safetensors")).read_bytes()


@pytest.mark.parametrize(
    ("where", "sent", "said"),
    [
        ('os, "fsync", 6', signal.SIGKILL, "Encoding"),
        ('ParsingModel, "learn", 75', signal.SIGKILL, "Resuming after epoch"),
        ('ParsingModel, "learn", 75', signal.SIGINT, "Resuming after epoch"),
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


@pytest.mark.parametrize("parser", ["depprobe", "graph", "biaffine_finetuned"])
def test_every_kind_of_training_state_is_restored(parser, cli, tiny, tmp_path, cache, monkeypatch):
    settings = {**SMALL.get(parser, {}), "epochs": 3, "min_batches": 2, "batch_size": 12}
    command = [
        "train",
        ENGLISH,
        "--encoder",
        tiny,
        "--parser",
        parser,
        *(f"--set={k}={v}" for k, v in settings.items()),
        "-o",
    ]
    cli(*command, tmp_path / "unbroken")
    learn, calls = ParsingModel.learn, []

    def interrupted(*args):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return learn(*args)

    monkeypatch.setattr(state, "SAVE_INTERVAL", 0)
    monkeypatch.setattr(ParsingModel, "learn", interrupted)
    cli(*command, tmp_path / "resumed", fails=True)
    assert "Resuming after epoch 1" in cli(*command, tmp_path / "resumed").err
    assert weights(tmp_path / "resumed") == weights(tmp_path / "unbroken")
