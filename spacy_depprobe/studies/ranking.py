"""Source treebanks for a target language, best first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations
from pathlib import Path
from statistics import median

from ..analysis.measurements import Measurement, Outcome, measure
from ..analysis.results import check_output, save_result
from ..analysis.schema import Metric, RankResult, Record
from ..config.settings import Settings
from ..corpora.inputs import Input
from ..parsing.text import TextOptions
from ..pipeline.saving import save_pipeline
from ..pipeline.text_parser import spacy_split
from ..system.errors import DepProbeError, logger
from ..system.files import digest
from ..system.outputs import Output, protect_inputs
from ..treebank import Treebank, open_treebank, read_conllu
from ..treebank.reader import require_text
from ..treebank.sentence import Sentence, Words
from .describing import describe, training_of
from .jobs import JOINT_PARSER, Job, joint_job
from .outcomes import agreement_with, dev_outcome, score_jobs
from .plan import Plan, flat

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


def _share_held(runs: set[Words], treebank: Treebank) -> float:
    own = _word_runs(chain.from_iterable(map(read_conllu, treebank.files)))
    return len(runs.intersection(own)) / len(runs)


def _other_sources(
    treebanks: Sequence[Treebank], target: Path, sentences: Sequence[Sentence]
) -> list[Treebank]:
    """A source that is the target would win, and say nothing of the others."""
    runs, sources = set(_word_runs(sentences)), []
    own_folder = target.absolute() if target.is_dir() else target.absolute().parent
    for treebank in treebanks:
        holds_target = target.resolve() in map(Path.resolve, treebank.files)
        if holds_target or treebank.name == own_folder.name:
            logger.warning("%s is the target, so it is not a source.", treebank.name)
        elif not treebank.is_source:
            logger.warning("%s has only a test file: it is not a source.", treebank.name)
        elif len(runs) >= _MIN_RUNS and _share_held(runs, treebank) > _SHARED_RUNS:
            logger.warning("%s holds the target's own text, so it is not a source.", treebank.name)
        else:
            sources.append(treebank)
    if not sources:
        raise DepProbeError("No source treebank is left to rank")
    return sources


def _score_on_gold(jobs: Sequence[Job], gold: Sequence[Sentence]) -> list[Outcome]:
    name = digest([(s.words, s.tree.heads, s.tree.labels_as_read or s.tree.labels) for s in gold])
    return score_jobs(jobs, name, lambda: gold)


def _ranking(sources: Mapping[str, Measurement], metric: Metric) -> Iterator[Record]:
    """``significant_lead`` is how far apart two sources typically must be to differ."""
    ranked = sorted(sources, key=lambda name: -sources[name].means[metric])
    resampled = [each.resampled[metric] for each in sources.values() if each.resampled]
    errors = [float((a - b).std()) for a, b in combinations(resampled, 2)]
    for name in ranked:
        score, low, high = sources[name].estimate(metric)
        lead = (sources[ranked[0]] - sources[name]).estimate(metric)
        yield {
            "source": name,
            "score": score,
            "low": low,
            "high": high,
            "tied_with_best": lead.low is None or lead.low <= 0,
            "significant_lead": _Z_95 * median(errors) if errors else None,
        }


def _save_joint(job: Job, out: Output, language: str) -> None:
    save_pipeline(job.model(), job.plan.settings, job.plan.training_recipe, out, language=language)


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
    text = text or TextOptions()
    check_output(output, "rank", [target])
    files = _target_files(target)
    split, limit = spacy_split(language), plan.settings.max_sentence_words
    sentences = [s for file in files for s in Input(file, text).sentences(split, limit)]
    words = [sentence.words for sentence in sentences]
    require_text(words, target)
    has_trees = any(sentence.has_heads for sentence in sentences)
    gold = [sentence.annotated() for sentence in sentences] if has_trees else []
    found = plan.find_treebanks(sources, including=exclude)
    treebanks = _other_sources([t for t in found if t.name not in exclude], target, sentences)
    folder = None
    if save_joint is not None:
        protect_inputs(save_joint, [target, sources])
        inputs = [file for treebank in treebanks for file in treebank.files]
        folder = Output(save_joint, inputs, is_folder=True).check()

    of_seeds = [[Job(plan, (treebank,), seed) for treebank in treebanks] for seed in plan.seeds]
    joints = [joint_job(plan, treebanks, seed) for seed in plan.seeds]
    plan.run_groups("Training", dev_outcome, of_seeds if has_trees else [*of_seeds, joints])
    if has_trees:
        outcomes = plan.run("Scoring", _score_on_gold, [(jobs, gold) for jobs in of_seeds])
    else:
        calls = [(joint, jobs, words) for joint, jobs in zip(joints, of_seeds, strict=True)]
        outcomes = plan.run("Scoring", agreement_with, calls)
    if folder:
        plan.run("Saving", _save_joint, [(joints[0], folder, language)])
    measured = measure(list(zip(*outcomes, strict=True)), [plan.metric])
    by_source = {treebank.name: each for treebank, each in zip(treebanks, measured, strict=True)}
    result: RankResult = {
        "study": "rank",
        **describe(flat(of_seeds), files),
        "target": target.absolute().name,
        "method": "gold" if has_trees else "agreement",
        "sentences": len(words),
        "ranking": list(_ranking(by_source, plan.metric)),
    }
    if not has_trees:
        result["joint_model"] = training_of(joints)
    save_result(output, result, result["ranking"])
    return result
