"""Threads are settings of a process, so each test has a process of its own."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")

PIPE = """
import multiprocessing, sys, spacy, spacy_depprobe, torch

def parses(docs):
    return [[(token.text, token.head.i, token.dep_) for token in doc] for doc in docs]

multiprocessing.set_start_method("fork")
torch.set_num_threads(max(2, torch.get_num_threads()))
texts = ["The baker opens the shop early. We think that the road is safe. " * 8]
exec(sys.argv[1])
torch.rand(999, 999).exp()
before_use = parses(nlp.pipe(texts, n_process=2, batch_size=1))
alone = parses(nlp.pipe(texts))
assert parses(nlp.pipe(texts, n_process=2, batch_size=1)) == alone == before_use
assert torch.get_num_threads() > 1
"""

GUEST = """
import os, spacy

spacy.blank("en")
import spacy_depprobe, torch

torch.set_num_threads(3)
spacy.blank("en")
if not os.fork():
    os._exit(torch.get_num_threads())
assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
"""

CONTAINER = """
import sys, threadpoolctl, torch
from spacy_depprobe.encoder.opening import open_encoder
from spacy_depprobe.system import resources

torch.set_num_threads(4)
threadpoolctl.threadpool_limits(4, "blas")
resources.usable_cores = lambda: 1
open_encoder(sys.argv[1])
assert torch.get_num_threads() == 1
assert {pool["num_threads"] for pool in threadpoolctl.threadpool_info()} == {1}
"""


def run(program, *arguments):
    """With the libraries' own numbers of threads. A hang fails, and leaves no child behind."""
    environment = {key: value for key, value in os.environ.items() if "_NUM_THREADS" not in key}
    environment["OMP_WAIT_POLICY"] = "passive"  # Spinning threads crawl on a busy machine.
    environment["OPENBLAS_THREAD_TIMEOUT"] = "4"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            assert process.wait(timeout=180) == 0
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise


@pytest.mark.parametrize(
    "pipeline",
    [
        "nlp = spacy_depprobe.load('en')",
        "nlp = spacy_depprobe.load('en', fast=True)",
        "nlp = spacy.blank('en'); nlp.add_pipe('depprobe', config={'precision': 'int8'})",
    ],
    ids=["default", "fast", "int8, read when first used"],
)
def test_children_parse_after_their_parent_has_used_several_threads(pipeline):
    run(PIPE, pipeline)


def test_importing_leaves_forked_children_as_they_were():
    run(GUEST)


def test_threads_keep_within_a_containers_cores(tiny):
    run(CONTAINER, tiny)
