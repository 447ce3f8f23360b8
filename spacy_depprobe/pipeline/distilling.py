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
from ..training.checkpoints import Checkpoints
from ..training.distilling import with_taught_text
from ..training.job import InitFrom, plan_job
from ..treebank import open_treebank
from .saving import save_pipeline
from .text_parser import text_parser
from .training import check_output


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
    labeller = text_parser(teacher)
    opened = [open_treebank(path) for path in treebanks]
    job = plan_job(
        opened,
        settings,
        recipe,
        seed=seed,
        language=labeller.language,
        init_from=init_from,
        fast=True,
    )
    check_output(output, job, [*texts, *treebanks])
    sources = [Input(text, options or TextOptions()) for text in texts]
    for source in sources:
        source.check(labeller.split, labeller.max_words)
    sentences = (s for each in sources for s in each.sentences(labeller.split, labeller.max_words))
    with Checkpoints() as checkpoints:
        data = with_taught_text(job.read(), labeller, sentences, checkpoints)
        parser, others = job.fit(data, checkpoints)
        save_pipeline(parser, job.settings, job.recipe, output, language=job.language, **others)
    return parser
