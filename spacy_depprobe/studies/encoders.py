"""Encoders for one language, best first, each at its own best layers."""

import platform
import time
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from ..analysis.results import check_output, save_result
from ..analysis.schema import EncodersResult, RankedEncoder, Row
from ..model.parsing_model import make_encoder
from ..treebank import open_treebank
from ..treebank.chunks import chunked
from .describing import describe
from .jobs import Job, jobs_by_seed, remembered
from .layers import layers_of, score_rows, sweep, train_all
from .plan import Plan

_TIMED_WORDS = 2000


def _cost(job: Job) -> dict[str, float]:
    """What parsing with a job's layers takes, measured on the first of its dev sentences."""

    def measure() -> dict[str, float]:
        # A shared encoder may be loaded deeper, and would be timed so.
        encoder = make_encoder(job.plan.settings, shared=False)
        layers = job.plan.settings.layers or ()
        words = next(chunked((s.words for s in job.data().dev), words=_TIMED_WORDS, size=len))
        encoder.encode(words[:1], layers)
        started = time.perf_counter()
        for vectors in encoder.encode(words, layers).values():
            encoder.ops.to_numpy(vectors)
        seconds, count = time.perf_counter() - started, sum(map(len, words))
        return {
            "words_per_second": count / seconds,
            "pieces_per_word": encoder.count_pieces(words) / count,
            "parameters": encoder.count_parameters(layers),
        }

    return dict(remembered(["cost", job.key(), platform.node(), job.plan.gpu_id], measure))


def rank_encoders(
    treebank: str | Path,
    names: Sequence[str],
    output: str | Path | None = None,
    plan: Plan | None = None,
) -> EncodersResult:
    """``result["ranking"]`` has each encoder's best layers, dev scores there, and cost."""
    plan = plan or Plan()
    check_output(output, "encoders")
    found = open_treebank(treebank, max_words=plan.settings.max_sentence_words)
    plans, metric = plan.for_encoders(names), plan.settings.kind.main_metric
    for own in plans:
        layers_of(own)  # A misspelt name should not wait for the others to finish.
    ranking, curves, all_jobs = list[Row](), {}, []
    for own in plans:
        swept = sweep(found, own)
        curves[own.encoder], layers = swept["layers"], swept["best_layers"]
        jobs = jobs_by_seed(own.with_settings(layers=tuple(layers), mix=False), found)
        all_jobs += jobs
        (scores,) = score_rows(train_all([jobs]))
        row: Row = {"encoder": own.encoder, "score": scores[metric]}
        row |= {"spread": scores[f"{metric}_spread"], "layers": layers}
        row |= {k: x for k, x in scores.items() if not k.endswith(("_spread", "_low", "_high"))}
        row |= plan.run("Timing", _cost, [(jobs[0],)])[0]
        row |= {end: scores[f"{metric}_{end}"] for end in ("low", "high")}
        ranking.append(row | {"tied_layers": swept["tied_layers"]})
    ranking.sort(key=lambda row: -row["score"])
    for row in ranking:
        row["tied_with_best"] = row["high"] >= ranking[0]["low"]
    result: EncodersResult = {
        **describe("encoders", all_jobs),
        "treebank": found.name,
        "ranking": cast(list[RankedEncoder], ranking),
        "curves": curves,
    }
    result["settings"]["encoder"] = list(curves)
    save_result(
        output, result, ({k: x for k, x in r.items() if k != "tied_layers"} for r in ranking)
    )
    return result
