"""Source treebanks for a target language, best first."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations
from pathlib import Path

import numpy

from ..analysis.intervals import interval, resample
from ..analysis.results import check_output, save_result
from ..analysis.schema import RankedSource, RankResult
from ..config.settings import Settings
from ..pipeline.building import blank_pipeline
from ..pipeline.saving import check_replaceable, save_pipeline
from ..pipeline.text import TextOptions, read_input
from ..scoring.metrics import Counts, percentages
from ..system.errors import DepProbeError, logger
from ..system.protection import protect_inputs
from ..treebank import Treebank, find_treebanks, open_treebank, read_conllu
from ..treebank.reader import require_text
from ..treebank.sentence import Sentence, Words
from .agreement import JOINT_PARSER, count_agreement, joint_job
from .describing import describe, training_of
from .jobs import Job, dev_scores, evaluate_jobs
from .plan import Plan

#: A source that holds this share of the target's runs of four words is the target itself.
_SHARED_RUNS, _RUN_LENGTH, _MIN_RUNS = 0.5, 4, 20
_Z_95 = 1.96


def _target_files(target: Path) -> tuple[Path, ...]:
    if not target.is_dir():
        return (target,)
    treebank = open_treebank(target)
    split = next(split for split in ("dev", "train", "test") if getattr(treebank, split))
    files: tuple[Path, ...] = getattr(treebank, split)
    logger.warning(
        "Ranking on the %s file of %s: %s.", split, treebank.name, ", ".join(f.name for f in files)
    )
    return files


def _word_runs(sentences: Iterable[Sentence]) -> Iterator[Words]:
    for words in (sentence.words for sentence in sentences):
        yield from zip(*(words[shift:] for shift in range(_RUN_LENGTH)), strict=False)


def _other_sources(
    treebanks: Sequence[Treebank],
    target: Path,
    sentences: Sequence[Sentence],
    exclude: Sequence[str],
) -> list[Treebank]:
    if unknown := sorted(set(exclude) - {treebank.name for treebank in treebanks}):
        raise DepProbeError(f"No treebank folder is named {unknown[0]}")
    runs, sources = set(_word_runs(sentences)), []
    own_folder = target.absolute() if target.is_dir() else target.absolute().parent
    for treebank in (each for each in treebanks if each.name not in exclude):
        if treebank.name == own_folder.name or any(
            f.resolve() == target.resolve() for f in treebank.files
        ):
            logger.warning("%s is the target, so it is not a source.", treebank.name)
        elif not treebank.is_source:
            logger.warning("%s has only a test file: it is not a source.", treebank.name)
        elif len(runs) >= _MIN_RUNS and len(
            runs.intersection(_word_runs(chain.from_iterable(map(read_conllu, treebank.files))))
        ) > _SHARED_RUNS * len(runs):
            logger.warning("%s holds the target's own text, so it is not a source.", treebank.name)
        else:
            sources.append(treebank)
    if not sources:
        raise DepProbeError("No source treebank is left to rank")
    return sources


def _count_correct(jobs: Sequence[Job], gold: Sequence[Sentence]) -> list[Counts]:
    return [evaluation.counts for evaluation in evaluate_jobs(jobs, gold)]


def _ranking(
    sources: Sequence[Treebank], by_seed: Sequence[Sequence[Counts]], metric: str
) -> list[RankedSource]:
    scores = [percentages(each)[metric] for each in numpy.sum(by_seed, axis=0)]
    resampled = resample(list(zip(*by_seed, strict=True)), metric)
    lead_errors = [(a - b).std() for a, b in combinations(resampled, 2)]
    best = int(numpy.argmax(scores))
    rows: list[RankedSource] = [
        {
            "source": source.name,
            "score": scores[index],
            "low": interval(resampled[index])[0],
            "high": interval(resampled[index])[1],
            "tied_with_best": interval(resampled[best] - resampled[index])[0] <= 0,
            "significant_lead": _Z_95 * float(numpy.median(lead_errors or [0])),
        }
        for index, source in enumerate(sources)
    ]
    return sorted(rows, key=lambda row: -row["score"])


def _save_joint(job: Job, path: Path, language: str) -> None:
    save_pipeline(job.model(), job.plan.settings, job.plan.training_recipe, path, language=language)


def rank_sources(
    target: str | Path,
    sources: str | Path,
    output: str | Path | None = None,
    plan: Plan | None = None,
    *,
    language: str = "xx",
    text: TextOptions | None = None,
    exclude: Sequence[str] = (),
    save_joint: str | Path | None = None,
) -> RankResult:
    """``result["ranking"]`` lists the sources under ``sources``, best first.

    With gold trees in ``target`` a source's score is its probe's LAS. With plain text or
    unparsed CoNLL-U it is the probe's agreement with one ArcProbe trained on all the sources,
    which ``save_joint`` saves as a pipeline.
    """
    plan, target = plan or Plan(settings=Settings(parser=JOINT_PARSER)), Path(target)
    text = text or TextOptions(max_words=plan.settings.max_sentence_words)
    check_output(output, "rank", [target])
    if save_joint is not None:
        protect_inputs(save_joint, [target, sources])
        check_replaceable(save_joint)
    files = _target_files(target)
    sentences = [
        s for file in files for s in read_input(file, text, lambda: blank_pipeline(language))
    ]
    words = [sentence.words for sentence in sentences]
    require_text(words, target)
    has_trees = any(sentence.has_heads for sentence in sentences)
    gold = [sentence.annotated() for sentence in sentences] if has_trees else []
    found = find_treebanks(sources, max_words=plan.settings.max_sentence_words)
    treebanks = _other_sources(found, target, sentences, exclude)

    jobs = [[Job(plan, (treebank,), seed) for treebank in treebanks] for seed in plan.seeds]
    joints = [joint_job(plan, treebanks, seed) for seed in plan.seeds]
    needed = [*chain.from_iterable(jobs), *([] if has_trees else joints)]
    plan.run("Training", dev_scores, [(job,) for job in needed])
    if has_trees:
        by_seed = plan.run("Scoring", _count_correct, [(own, gold) for own in jobs])
    else:
        calls = [(joint, own, words) for joint, own in zip(joints, jobs, strict=True)]
        by_seed = plan.run("Scoring", count_agreement, calls)
    if save_joint is not None:
        plan.run("Saving", _save_joint, [(joints[0], Path(save_joint), language)])
    result: RankResult = {
        **describe("rank", list(chain.from_iterable(jobs)), files),
        "target": target.absolute().name,
        "method": "gold" if has_trees else "agreement",
        "sentences": len(words),
        "ranking": _ranking(treebanks, by_seed, plan.settings.kind.main_metric),
    }
    if not has_trees:
        result["joint_model"] = training_of(joints)
    save_result(output, result, result["ranking"])
    return result
