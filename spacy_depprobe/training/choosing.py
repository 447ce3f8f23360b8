"""``--parser auto``: choosing a parser and its starting weights by held-out scores."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from ..config.outputs import TAGS, word_outputs
from ..config.registry import head_kind
from ..config.settings import FOLDS
from ..system.errors import DepProbeError, logger
from ..treebank.languages import GENERAL
from ..weights import shipped_names
from ..weights.languages import shipped_code
from .checkpoints import Checkpoints
from .data import TrainingData
from .fitting import Scores, prepare
from .folds import distinct_sentences, held_out_parses, scores_with_intervals, split_into_folds
from .job import TrainingJob

#: About a point of LAS can be told on this many words, since every parser gets the same ones.
_ENOUGH_HELD_OUT_WORDS = 2000
#: With fewer, a BiLSTM that starts from nothing is slow to train and behind the probe.
_FEWEST_WORDS_FOR_A_NETWORK = 5000


class Choice(NamedTuple):
    """The flags of ``depprobe train`` that are being chosen."""

    parser: str
    init_from: tuple[str, ...] = ()
    full: bool = False

    def __str__(self) -> str:
        starts = "".join(f" --init-from {name}" for name in self.init_from)
        return f"--parser {self.parser}{starts}" + " --full" * self.full


def choose_parser(asked: TrainingJob, job_for: Callable[[Choice], TrainingJob]) -> TrainingJob:
    """The best of the usual choices and the weights that were ``asked`` for.

    Where the winner gives no tags, they come from a pipeline that does, or else from the data.
    ``job_for`` adds the user's other options to a choice.
    """
    data = replace(asked, folds=FOLDS).read()
    own = [Choice(start.parser, (start.name,)) for start in asked.earlier_models]
    has_tags = any(data.has(output.field) for output in word_outputs([TAGS]))
    jobs, refusals = dict[Choice, TrainingJob](), dict[Choice, DepProbeError]()
    for choice in dict.fromkeys([*_usual_choices(data, asked.language), *own]):
        try:
            job = job_for(choice)
            prepare(job.learner(), data)
            jobs[choice] = job
        except DepProbeError as error:
            if choice in own:
                raise
            refusals[choice] = error
    if not jobs:
        raise next(iter(refusals.values()))
    for choice in refusals:
        logger.info("Not trying %s: it does not go with the other options.", choice)
    # The user's own weights are the likelier to have the tags that are wanted.
    tagging = [choice for choice in [*own, *jobs] if jobs[choice].start_for("tagger")]
    if tagging and not has_tags:
        jobs.pop(Choice("spelling"), None)  # It would have no tags to learn, and so give none.

    best = _best(jobs, data, asked.language)
    ways_to_tag = []
    if not jobs[best].start_for("tagger"):
        if TAGS not in head_kind(best.parser).fills:
            ways_to_tag += [
                Choice(best.parser, best.init_from + x.init_from, True) for x in tagging
            ]
        if has_tags:
            ways_to_tag.append(best._replace(full=True))
    job = jobs[best]
    for choice in ways_to_tag:
        with suppress(DepProbeError):  # Another encoder's weights, or vectors from files.
            best, job = choice, job_for(choice)
            break
    logger.info("Chose %s.", best)
    return job


def _usual_choices(data: TrainingData, language: str) -> list[Choice]:
    choices = [Choice("arcprobe")]
    if sum(map(len, data.sentences)) >= _FEWEST_WORDS_FOR_A_NETWORK:
        choices.append(Choice("spelling"))
    for name in ("arcprobe-multilingual", f"arcprobe-{language}"):
        if name in shipped_names():
            choices.append(Choice("arcprobe", (name,)))
    return [*choices, Choice("spelling", (shipped_code(language) or GENERAL,))]


def _best(jobs: dict[Choice, TrainingJob], data: TrainingData, language: str) -> Choice:
    """By scores on the same folds, as few of them as hold enough words.

    Subtypes do not count, since only some parsers have them.
    """
    count = max(2, min(FOLDS, len(distinct_sentences(data.only(language)))))
    folds = split_into_folds(data, count, seed=next(iter(jobs.values())).seed, language=language)
    totals = accumulate(sum(map(len, fold.dev)) for fold in folds)
    folds = folds[: 1 + sum(total < _ENOUGH_HELD_OUT_WORDS for total in totals)]
    scores: dict[Choice, Scores] = {}
    with Checkpoints() as checkpoints:
        for choice, job in jobs.items():
            logger.info("Trying %s.", choice)
            gold, parses = held_out_parses(job.learner(), folds, checkpoints)
            scores[choice] = scores_with_intervals(gold, parses, keep_subtypes=False)
    metric = "las" if all("las" in each for each in scores.values()) else "uas"
    ranked = sorted(scores, key=lambda choice: -scores[choice][metric])
    for choice in ranked:
        figures = (scores[choice][metric + end] for end in ("", "_low", "_high"))
        logger.info("Held-out %s %.1f [%.1f, %.1f]: %s", metric.upper(), *figures, choice)
    return ranked[0]
