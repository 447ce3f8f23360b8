"""Training the heads of one pipeline: a parser, and perhaps a tagger and a segmenter."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..config.outputs import TREE, WORD_OUTPUTS
from ..config.recipes import Recipe
from ..config.registry import FAST_ENCODER
from ..config.settings import Settings
from ..encoder.table import TABLE_PREFIX
from ..model import ParsingModel
from ..model.finding import FoundModel
from ..treebank import Treebank
from ..treebank.languages import GENERAL
from ..weights.languages import language_of_file
from .checkpoints import Checkpoints
from .data import TrainingData
from .fitting import Learner, fit
from .folds import fit_with_folds


def fast_settings(settings: Settings) -> Settings:
    """The same, with the encoder's wordpiece table in place of its layers."""
    name = settings.encoder or FAST_ENCODER
    encoder = name if name.startswith(TABLE_PREFIX) else TABLE_PREFIX + name
    return replace(settings, encoder=encoder, layers=(0,), mix=False)


def language_of_treebanks(treebanks: Sequence[Treebank], start: FoundModel | None) -> str:
    named = (language_of_file(treebank.files[0]) for treebank in treebanks)
    found = {language or (start and start.language) or GENERAL for language in named}
    return found.pop() if len(found) == 1 else GENERAL


def learner_for(
    settings: Settings, recipe: Recipe, start: FoundModel | None, *, language: str, seed: int
) -> Learner:
    """Training a head afresh, or more gently on from ``start`` if that has one."""
    is_companion = TREE not in settings.kind.fills
    if start is None or (is_companion and settings.parser not in start.files):
        return Learner(settings, recipe, seed)
    # The data may add subtypes, and a segmenter that read layers can go on without them.
    layers = None if settings.parser == "segmenter" else settings.layers
    load = partial(start.load, replace(settings, keep_subtypes=None, layers=layers), language)
    return Learner(settings, settings.kind.adapted(recipe), seed, load)


def fit_heads(
    data: TrainingData,
    settings: Settings,
    recipe: Recipe,
    *,
    seed: int,
    language: str,
    start: FoundModel | None,
    full: bool,
    folds: int | None = None,
    checkpoints: Checkpoints,
) -> tuple[ParsingModel, dict[str, ParsingModel]]:
    """The parser, with every dev score; and by name, the other heads that make it ``full``."""
    learner = learner_for(settings, recipe, start, language=language, seed=seed)
    if folds is None:
        parser = fit(learner, data, checkpoints=checkpoints)
    else:
        parser = fit_with_folds(learner, data, folds, checkpoints)
    if not full:
        return parser, {}
    if parser.record:  # The others read the parser's encoder, which ``start`` may have chosen.
        settings = replace(settings, encoder=parser.record.name, revision=parser.record.revision)
    # A change to the length of the parser's training goes for them too.
    usual = vars(settings.kind.recipe)
    length = {n: vars(recipe)[n] for n in ("epochs", "min_batches") if vars(recipe)[n] != usual[n]}
    others = {}
    for head in [*_taggers(settings, data, start), "segmenter"]:
        own = settings.for_head(head)
        if head == "segmenter" and (own.encoder or "").startswith(TABLE_PREFIX):
            own = Settings(parser=head, layers=())
        own_recipe = replace(own.kind.recipe, **length)
        learner = learner_for(own, own_recipe, start, language=language, seed=seed)
        others[head] = fit(learner, data, checkpoints=checkpoints)
        parser.about["dev_scores"] |= others[head].about["dev_scores"]
    return parser, others


def _taggers(settings: Settings, data: TrainingData, start: FoundModel | None) -> list[str]:
    """The heads for what the parser does not give, and the data or the earlier pipeline has."""
    sentences, earlier = data.sentences, start.files if start else {}
    wanted = (
        output.head
        for output in WORD_OUTPUTS
        if output.part not in settings.kind.fills
        and (output.head in earlier or any(sentence.has(output.field) for sentence in sentences))
    )
    return list(dict.fromkeys(wanted))
