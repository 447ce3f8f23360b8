"""Teaching a fast pipeline from a slower one's parses of raw text."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spacy.language import Language

from ..config.files import DEFAULT_SEED
from ..config.recipes import Recipe
from ..config.settings import Settings
from ..corpora.inputs import Input
from ..model import ParsingModel
from ..model.finding import find_model
from ..parsing.parser import TextParser
from ..parsing.text import TextOptions
from ..system.errors import DepProbeError
from ..system.progress import progress_bar
from ..system.protection import protect_inputs
from ..training.all_heads import fast_settings, fit_heads
from ..training.checkpoints import Checkpoints
from ..training.data import TrainingData, in_language
from ..treebank import Sentence, open_treebank
from .saving import check_replaceable, save_pipeline
from .text_parser import text_parser

#: With no treebank, every tenth sentence is held out, up to this many.
_HELD_OUT = 500
_FEWEST_SENTENCES = 10


def _labelled(
    teacher: TextParser, texts: Sequence[str | Path], options: TextOptions
) -> list[Sentence]:
    """Every sentence with only the teacher's annotation, whatever a CoNLL-U file had."""
    sources = [Input(text, options) for text in texts]
    for source in sources:
        source.check(teacher.split, teacher.max_words)
    sentences = (
        replace(s, tags=(), lemmas=(), features=(), fine_tags=())
        for source in sources
        for s in source.sentences(teacher.split, teacher.max_words)
    )
    labelled = []
    with progress_bar("Parsing", total=None, unit=" words") as bar:
        for _, parsed in teacher.parse(sentences):
            labelled.append(parsed)
            bar.update(len(parsed))
    return labelled


def distill_pipeline(
    teacher: Language,
    texts: Sequence[str | Path],
    output: str | Path,
    settings: Settings | None = None,
    recipe: Recipe | None = None,
    *,
    treebanks: Sequence[str | Path] = (),
    options: TextOptions | None = None,
    init_from: str | Path | None = None,
    seed: int = DEFAULT_SEED,
) -> ParsingModel:
    """Train and save a fast pipeline on what ``teacher`` makes of ``texts``, and on ``treebanks``.

    The dev scores are on the treebanks' dev data. Without those, they are agreement with the
    teacher, and so are the confidences.
    """
    settings = fast_settings(settings or Settings(parser="spelling"))
    protect_inputs(output, [*texts, *treebanks, init_from])
    check_replaceable(output)
    labeller = text_parser(teacher)
    if not labeller.tree_model.head.kind.labelled:
        raise DepProbeError("The teacher gives no labels: choose a parser that does")
    start = find_model(init_from, fast=True) if init_from else None
    language, recipe = labeller.language, recipe or settings.kind.recipe
    opened = [open_treebank(path) for path in treebanks]
    gold = TrainingData.from_treebanks(opened, languages=[language] * len(opened))
    taught = in_language(_labelled(labeller, texts, options or TextOptions()), language)
    dev = gold.dev
    if not dev:
        if len(taught) < _FEWEST_SENTENCES:
            raise DepProbeError(f"The text has only {len(taught)} sentences: give many more")
        step = max(_FEWEST_SENTENCES, len(taught) // _HELD_OUT)
        dev = taught[::step]
        del taught[::step]
    data = TrainingData({**gold.train, "model-labelled text": taught}, dev)
    with Checkpoints() as checkpoints:
        parser, others = fit_heads(
            data,
            settings,
            recipe,
            seed=seed,
            language=language,
            start=start,
            full=True,
            checkpoints=checkpoints,
        )
        save_pipeline(parser, settings, recipe, output, language=language, **others)
    return parser
