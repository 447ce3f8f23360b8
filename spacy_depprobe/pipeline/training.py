"""From treebanks to a saved spaCy pipeline."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..config.files import DEFAULT_SEED
from ..config.recipes import Recipe
from ..config.settings import MAX_SENTENCE_WORDS, Settings
from ..model import ParsingModel
from ..system.errors import logger
from ..system.protection import protect_inputs
from ..training.checkpoints import Checkpoints
from ..training.job import InitFrom, TrainingJob, plan_job
from ..treebank import open_treebank
from ..treebank.languages import GENERAL
from .saving import check_replaceable, save_pipeline


def train_pipeline(
    treebanks: Sequence[str | Path],
    output: str | Path,
    settings: Settings | None = None,
    recipe: Recipe | None = None,
    *,
    seed: int = DEFAULT_SEED,
    language: str | None = None,
    init_from: InitFrom = None,
    max_sentences: int | None = None,
    full: bool = False,
    fast: bool = False,
    folds: int | None = None,
    emphasis: Mapping[str, float] | None = None,
) -> ParsingModel:
    """Train on treebank folders or files, and save a pipeline that ``spacy.load`` opens.

    ``full`` adds a segmenter and tags, as does continuing from a pipeline that has them.
    ``fast`` is ``full`` with no transformer layer. The parser is returned, with every dev score.
    With ``folds``, the parser's scores are cross-validated, and no sentence is held out.
    ``emphasis`` multiplies the shares of training of the treebanks that it names.
    """
    limit = settings.max_sentence_words if settings else MAX_SENTENCE_WORDS
    opened = [open_treebank(path, max_words=limit, partial=True) for path in treebanks]
    job = plan_job(
        opened,
        settings,
        recipe,
        seed=seed,
        language=language,
        init_from=init_from,
        full=full,
        fast=fast,
    )
    check_output(output, job, treebanks)
    if job.language == GENERAL and not language:
        logger.info("The file names give no one language: the pipeline's is xx. --lang sets it.")
    data = job.read(max_sentences=max_sentences, hold_out=folds is None, emphasis=emphasis)
    with Checkpoints() as checkpoints:
        parser, others = job.fit(data, checkpoints, folds=folds)
        save_pipeline(parser, job.settings, job.recipe, output, language=job.language, **others)
    return parser


def check_output(output: str | Path, job: TrainingJob, inputs: Sequence[str | Path]) -> None:
    """Refuse, before training, a folder where saving would destroy something."""
    protect_inputs(output, [*inputs, job.settings.encoder, *(start.name for start in job.starts)])
    check_replaceable(output)
