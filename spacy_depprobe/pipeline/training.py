"""From treebanks to a saved pipeline."""

from collections.abc import Sequence
from pathlib import Path

from ..config.files import DEFAULT_SEED
from ..config.recipes import Recipe
from ..config.settings import AUTO, Settings
from ..encoder.base import VECTORS_PREFIX
from ..model import ParsingModel
from ..model.finding import find_model
from ..system.errors import DepProbeError, logger
from ..system.protection import protect_inputs
from ..training.all_heads import fast_settings, fit_heads, language_of_treebanks
from ..training.checkpoints import Checkpoints
from ..training.data import TrainingData
from ..treebank import open_treebank
from ..weights.languages import language_code
from .saving import check_replaceable, save_pipeline


def train_pipeline(
    treebanks: Sequence[str | Path],
    output: str | Path,
    settings: Settings | None = None,
    recipe: Recipe | None = None,
    *,
    seed: int = DEFAULT_SEED,
    language: str | None = None,
    init_from: str | Path | None = None,
    max_sentences: int | None = None,
    full: bool = False,
    fast: bool = False,
    folds: int | None = None,
) -> ParsingModel:
    """Train on treebank folders or files, and save a pipeline that ``spacy.load`` opens.

    ``full`` adds a segmenter and tags, as does continuing from a pipeline that has them.
    ``fast`` is ``full`` with no transformer layer. The parser is returned, with every dev score.
    With ``folds``, the parser's scores are cross-validated, and no sentence is held out.
    """
    settings = settings or Settings(parser="spelling" if full or fast else "depprobe")
    recipe = recipe or settings.kind.recipe
    if settings.upstream is not None:
        raise DepProbeError("A parser with an upstream transformer is trained by `spacy train`")
    if seed < 0:
        raise DepProbeError(f"The seed must not be negative, as {seed} is")
    init_from = init_from or (settings.weights if settings.weights != AUTO else None)
    start = find_model(init_from, fast=fast) if init_from else None
    full = full or fast or bool(start and start.is_complete)
    if full and (settings.encoder or "").startswith(VECTORS_PREFIX):
        raise DepProbeError("A pipeline for raw text needs an encoder, not vectors from files")
    protect_inputs(output, [*treebanks, init_from, settings.encoder])
    check_replaceable(output)
    limit = settings.max_sentence_words
    opened = [open_treebank(path, max_words=limit, partial=True) for path in treebanks]
    asked, language = language, language or language_of_treebanks(opened, start)
    if language == "xx" and not asked:
        logger.info("The file names give no one language: the pipeline's is xx. --lang sets it.")
    language = language_code(language) if full else language
    settings = fast_settings(settings) if fast else settings
    data = TrainingData.from_treebanks(
        opened,
        languages=[language] * len(opened),
        max_sentences=max_sentences,
        hold_out=folds is None,
    )
    with Checkpoints() as checkpoints:
        parser, others = fit_heads(
            data,
            settings,
            recipe,
            seed=seed,
            language=language,
            start=start,
            full=full,
            folds=folds,
            checkpoints=checkpoints,
        )
        save_pipeline(parser, settings, recipe, output, language=language, **others)
    return parser
