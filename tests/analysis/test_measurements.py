"""Means, spreads and intervals over seeds and sentences."""

from types import SimpleNamespace

import numpy
import pytest

from spacy_depprobe.analysis.measurements import average, measure
from spacy_depprobe.scoring.metrics import COUNTS, bootstrap, percentages


def model(right, words=10):
    """On sentences of as many ``words``, of which ``right`` have the right head."""
    counts = numpy.full((len(right), len(COUNTS)), words, numpy.int32)
    counts[:, COUNTS.index("uas")] = right
    return SimpleNamespace(counts=counts, scores=percentages(counts))


def measured(*by_seed):
    return measure([list(map(model, by_seed))], ["uas"])[0]


def test_with_one_seed_it_is_the_bootstrap_over_sentences():
    right = numpy.arange(30) % 10
    assert (
        measured(right).resampled["uas"] == bootstrap([model(right).counts], metric="uas")
    ).all()


def test_seeds_widen_an_interval_that_sentences_do_not():
    assert measured([5] * 20, [5] * 20).estimate("uas") == (50, 50, 50)
    assert measured([4] * 20, [6] * 20).estimate("uas") == (50, 40, 60)


def test_the_width_is_that_of_both_sources_of_noise_together():
    rng = numpy.random.default_rng(0)
    sentences, seeds = rng.integers(1, 7, 40), rng.integers(0, 3, 10)
    _, low, high = measured(*(sentences + seed for seed in seeds)).estimate("uas")
    error = 10 * numpy.sqrt(sentences.var() / 40 + seeds.var() / 10)
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.08)


def test_systems_are_paired_across_calls():
    right = numpy.arange(30) % 9
    worse, better = (measured(right + n, right // 2 + n) for n in (0, 1))
    assert (better - worse).estimate("uas") == pytest.approx((10, 10, 10))


def test_an_average_has_the_spread_of_its_seeds_own_averages():
    mean = average([measured([4, 4], [6, 6]), measured([6, 6], [4, 4])])
    assert (mean.means["uas"], mean.spreads["uas"]) == (50, 0)


def test_counts_of_32_bits_do_not_overflow_in_a_large_treebank():
    """That is numpy 1.26's default on Windows. 100 times these 30 million words is past it."""
    (large,) = measure([[model([6_000_000] * 3, words=10_000_000)]], ["uas"])
    assert large.estimate("uas") == (60, 60, 60)
