"""Teaching a fast pipeline from a slower one's parses of raw text."""

from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language

from ..config.files import DEFAULT_SEED
from ..config.recipes import Recipe
from ..config.settings import Settings
from ..corpora.inputs import Input
from ..model import ParsingModel
from ..parsing.text import TextOptions
from ..training.distilling import Teacher
from ..training.job import InitFrom, plan_job
from .text_parser import text_parser
from .training import train_and_save


def distill_pipeline(
    teacher: Language,
    texts: Sequence[str | Path],
    output: str | Path,
    settings: Settings | None = None,
    recipe: Recipe | None = None,
    *,
    treebanks: Sequence[str | Path] = (),
    options: TextOptions | None = None,
    init_from: InitFrom = None,
    seed: int = DEFAULT_SEED,
) -> ParsingModel:
    """Train and save a fast pipeline on what ``teacher`` makes of ``texts``, and on ``treebanks``.

    The dev scores are on the treebanks' dev data. Without those, they are agreement with the
    teacher, and so are the confidences.
    """
    parser = text_parser(teacher)
    job = plan_job(
        treebanks,
        settings,
        recipe,
        seed=seed,
        language=parser.language,
        init_from=init_from,
        fast=True,
    )
    inputs = [Input(text, options or TextOptions()) for text in texts]
    return train_and_save(job, output, Teacher(parser, inputs))
