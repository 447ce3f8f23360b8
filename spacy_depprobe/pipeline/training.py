"""From treebanks to a saved spaCy pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..config.files import DEFAULT_SEED
from ..config.recipes import Recipe
from ..config.settings import Settings
from ..corpora.inputs import Input
from ..model import ParsingModel
from ..system.errors import logger
from ..system.outputs import Output, protect_inputs
from ..training.checkpoints import Checkpoints
from ..training.distilling import Teacher
from ..training.job import InitFrom, TrainingJob, plan_job
from ..treebank.faults import unknown_names
from .saving import save_pipeline

#: A scheme may have many names of its own. The rarest are the likeliest slips.
_RAREST_NAMES = 5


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
    job = plan_job(
        treebanks,
        settings,
        recipe,
        seed=seed,
        language=language,
        init_from=init_from,
        full=full,
        fast=fast,
    )
    job = replace(job, max_sentences=max_sentences, folds=folds, emphasis=emphasis or {})
    return train_and_save(job, output)


def train_and_save(
    job: TrainingJob, output: str | Path, teacher: Teacher | None = None
) -> ParsingModel:
    """The parser, once it is saved with the job's other heads. A ``teacher`` adds to the data."""
    folder = check_output(output, job, teacher.texts if teacher else ())
    with Checkpoints() as checkpoints:
        data = teacher.add_parses(job.read(), checkpoints) if teacher else job.read()
        for warning in unknown_names(data.sentences)[-_RAREST_NAMES:]:
            logger.warning("%s. It is learnt as it stands.", warning)
        parser, others = job.fit(data, checkpoints)
        save_pipeline(parser, job.settings, job.recipe, folder, language=job.language, **others)
    return parser


def check_output(output: str | Path, job: TrainingJob, texts: Sequence[Input] = ()) -> Output:
    """Refuse, before training, a folder where saving would destroy something."""
    protect_inputs(output, [job.settings.encoder, *(each.name for each in job.earlier_models)])
    files = [file for treebank in job.treebanks for file in treebank.files]
    piped = "".join(text.stream_content for text in texts)
    inputs = [*files, *(text.path for text in texts)]
    return Output(output, inputs, is_folder=True, content=piped).check()
