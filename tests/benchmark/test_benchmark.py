"""The benchmark's accounts. How fast anything is has no part in these."""

import json
import os

import pytest
from support import TEST

from spacy_depprobe.benchmark import limit, runs, scaling, speed, start_up
from spacy_depprobe.treebank import read_sentences


@pytest.fixture
def benchmark(cli, model, cache, monkeypatch):
    """In this process, since each new one takes seconds to start."""
    for module in scaling, speed:
        monkeypatch.setattr(module, "in_new_process", lambda task, *arguments: task(*arguments))
    for name in "_TRIAL_SECONDS", "_SUSTAINED_SECONDS":
        monkeypatch.setattr(limit, name, 0)
    return lambda *options: json.loads(cli("benchmark", TEST, "-m", model, *options, "--json").out)


def test_the_benchmark_accounts_for_its_time(benchmark):
    result = benchmark("--repeats", 2, "--stock-repeats", 1)
    assert result["words"] == sum(map(len, read_sentences(TEST)))
    matrices = 4 * 32 * 32 + 2 * 32 * 64
    assert result["operations_per_wordpiece"] == 2 * result["layers"][-1] * matrices
    assert [len(result[name]["seconds"]) for name in ("component", "limit", "stock")] == [2, 2, 1]
    assert "float32" not in result
    stages = {"tokenising", "encoder", "pooling", "probe", "decoding", "doc"}
    assert result["time_shares"].keys() == stages
    assert sum(result["time_shares"].values()) == pytest.approx(1, abs=0.2)
    own, stock = (result[name]["seconds"][0] for name in ("component", "stock"))
    assert result["stock"]["ratio"] == stock / own


def test_each_task_is_run_on_ten_times_the_words(benchmark):
    sizes = {
        (r["task"], r["scale"]): r["words"] for r in benchmark("--scaling", "--words", 30)["runs"]
    }
    assert list(sizes) == [(task, n) for task in ("parse", "one_doc", "train") for n in (1, 10)]
    assert all(0 <= words - 30 * scale < 15 for (_, scale), words in sizes.items())
    result = benchmark("--corpus", "pipe", "--words", 100)
    small, large = result["runs"]
    assert (small["words"], large["words"]) == (100, 1000)
    assert result["ratios"]["seconds"] == large["seconds"] / small["seconds"]


def test_each_kind_of_result_is_shown_as_a_table(benchmark, cli, model, monkeypatch):
    monkeypatch.setattr(start_up, "_run", lambda code: runs.Run({"seconds": 1 + ("load" in code)}))
    for options, words in (
        (["--stock-repeats", 0], ["words/s", "component", "limit", "float32", "decoding"]),
        (["--raw"], ["words/s", "component", "LAS", "threads", "% of time"]),
        (["--corpus", "pipe", "--words", 20], ["jobs", "200", "peak MB"]),
        (["--start-up"], ["ratio: 2.00", "blank", "component", "median"]),
    ):
        shown = cli("benchmark", TEST, "-m", model, "--repeats", 1, *options).out
        assert [word for word in words if word not in shown] == []


def test_runs_take_turns():
    order = []
    counts = {"a": 2, "none": 0, "b": 1, "c": 2}
    tasks = {name: [lambda name=name: order.append(name)] * n for name, n in counts.items()}
    assert list(runs.take_turns(tasks)) == ["a", "b", "c"]
    assert order == ["a", "b", "c", "a", "c"]


def test_a_run_has_a_process_of_its_own():
    assert runs.in_new_process(os.getpid) != os.getpid()
