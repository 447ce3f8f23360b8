"""From treebanks to a saved pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..config.files import DEFAULT_SEED
from ..config.recipes import Recipe
from ..config.registry import FAST_ENCODER, TAGS
from ..config.settings import AUTO, Settings
from ..encoder.opening import VECTORS_PREFIX
from ..encoder.table import TABLE_PREFIX
from ..model import ParsingModel
from ..system.errors import DepProbeError, logger
from ..system.protection import protect_inputs
from ..training.folds import train_with_folds
from ..training.loop import TrainingData, train
from ..training.segmenting import train_segmenter
from ..training.starts import Start, learner_for
from ..treebank import Treebank, open_treebank
from ..weights.languages import language_code, language_of_file
from .saving import check_replaceable, save_pipeline


def fast_settings(settings: Settings) -> Settings:
    """The same, with the encoder's wordpiece table in place of its layers."""
    name = settings.encoder or FAST_ENCODER
    encoder = name if name.startswith(TABLE_PREFIX) else TABLE_PREFIX + name
    return replace(settings, encoder=encoder, layers=(0,), mix=False)


def language_of_treebanks(treebanks: Sequence[Treebank], start: Start | None) -> str:
    named = (language_of_file(treebank.files[0]) for treebank in treebanks)
    found = {language or (start and start.language) or "xx" for language in named}
    return found.pop() if len(found) == 1 else "xx"


def _companion_recipe(settings: Settings, recipe: Recipe, head: str) -> Recipe:
    """Another head's own recipe, with any change that was made to the length of the parser's."""
    asked, usual = vars(recipe), vars(settings.kind.recipe)
    changed = {
        name: asked[name] for name in ("epochs", "min_batches") if asked[name] != usual[name]
    }
    return replace(settings.for_head(head).kind.recipe, **changed)


def _train_head(
    settings: Settings,
    data: TrainingData,
    recipe: Recipe,
    seed: int,
    start: Start | None,
    language: str,
    folds: int | None = None,
) -> ParsingModel:
    start = start if start and start.has(settings.parser) else None
    if settings.parser == "segmenter":
        # A segmenter that read layers can go on without them.
        earlier = start.load(replace(settings, layers=None), language) if start else None
        return train_segmenter(data, settings, recipe, seed=seed, start=earlier)
    learner = learner_for(settings, recipe, start, language=language, seed=seed)
    if folds is not None:
        return train_with_folds(learner, data, folds, seed=seed)
    model = learner.create(data.sentences)
    train(model, data, learner.recipe, seed=seed)
    return model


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
    start = Start.named(init_from, fast=fast) if init_from else None
    full = full or fast or bool(start and start.is_complete)
    if full and (settings.encoder or "").startswith(VECTORS_PREFIX):
        raise DepProbeError("A pipeline for raw text needs an encoder, not vectors from files")
    protect_inputs(output, [*treebanks, init_from, settings.encoder])
    check_replaceable(output)
    limit = settings.max_sentence_words
    opened = [open_treebank(path, max_words=limit, partial=True) for path in treebanks]
    data = TrainingData.from_treebanks(opened, max_sentences=max_sentences, hold_out=folds is None)
    asked, language = language, language or language_of_treebanks(opened, start)
    if language == "xx" and not asked:
        logger.info("The file names give no one language: the pipeline's is xx. --lang sets it.")
    language = language_code(language) if full else language
    settings = fast_settings(settings) if fast else settings
    return train_on_sentences(
        data,
        output,
        settings,
        recipe,
        seed=seed,
        language=language,
        start=start,
        full=full,
        folds=folds,
    )


def train_on_sentences(
    data: TrainingData,
    output: str | Path,
    settings: Settings,
    recipe: Recipe,
    *,
    seed: int,
    language: str,
    start: Start | None = None,
    full: bool = False,
    folds: int | None = None,
) -> ParsingModel:
    data = data.in_language(language)
    model = _train_head(settings, data, recipe, seed, start, language, folds)
    # The heads that go with it read the encoder that it does, whichever gave that.
    record, others = model.record, {}
    shared = (
        replace(settings, encoder=record.name, revision=record.revision) if record else settings
    )
    for head in ("tagger", "segmenter") if full else ():
        if head == "segmenter" or TAGS not in settings.kind.fills:
            own = shared.for_head(head)
            if head == "segmenter" and (own.encoder or "").startswith(TABLE_PREFIX):
                own = Settings(parser=head, layers=())
            lengths = _companion_recipe(settings, recipe, head)
            others[head] = _train_head(own, data, lengths, seed, start, language)
            model.about["dev_scores"] |= others[head].about["dev_scores"]
    save_pipeline(model, settings, recipe, output, language=language, **others)
    return model
