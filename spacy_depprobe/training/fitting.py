"""From sentences to a trained head of any kind: a parser, a tagger or a segmenter."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from statistics import fmean

from ..config.files import DEFAULT_SEED
from ..config.outputs import TOKENS
from ..config.recipes import Recipe
from ..config.settings import Settings
from ..encoder.base import BaseEncoder
from ..encoder.opening import make_encoder
from ..heads.neural import NeuralHead
from ..model import ParsingModel, VectorSource
from ..model.evaluation import dev_scores
from ..store.features import FeatureStore
from ..system.forking import share_out
from ..treebank.languages import by_language
from ..treebank.sentence import Sentence, Words
from .checkpoints import Checkpoints
from .data import TrainingData
from .loop import run_epochs
from .partial import report_annotation, usable_by
from .segmenting import as_passages, tune_language
from .variations import variations

Scores = dict[str, float]


@dataclass(frozen=True)
class Learner:
    """How to train one head, on whatever data."""

    settings: Settings
    recipe: Recipe
    seed: int = DEFAULT_SEED
    #: Gives weights to continue from, which training then changes in place.
    earlier: Callable[[], ParsingModel] | None = None
    #: Whether a torch network multiplies in bfloat16.
    mixed_precision: bool = False
    #: Whether a head that reads spelling also learns from carelessly typed copies of the data.
    varies: bool = False
    #: The languages for which a segmenter tries the encoder. None is all.
    encoded_languages: Collection[str] | None = None
    #: Processes that encode and learn side by side, on a CPU and under a frozen encoder.
    workers: int = 1
    #: Weights of a torch network that are not to change.
    fixed: Collection[str] = ()
    #: One of many runs on much the same data, which need not each describe it.
    is_trial: bool = False

    @property
    def segments(self) -> bool:
        return TOKENS in self.settings.kind.fills


def fit(
    learner: Learner,
    data: TrainingData,
    *,
    store: FeatureStore | None = None,
    checkpoints: Checkpoints | None = None,
) -> ParsingModel:
    """A trained and calibrated model, with its dev scores in ``about``.

    Dev data in several languages gives each a calibration and scores of its own. With no dev
    data there are neither, and a plateau is in training loss. A run that was stopped resumes;
    give ``checkpoints`` if it is one part of a larger job.
    """
    model, examples = prepare(learner, data, store.encoder if store else None)
    learnt_from = data if learner.segments else examples
    if learner.varies and model.head.reads_spelling:
        train = {name: [*own, *variations(own)] for name, own in examples.train.items()}
        examples = replace(examples, train=train)
    words = [s.words for s in (*examples.sentences, *examples.dev)]
    vectors = stored_vectors(model, words, store, workers=learner.workers)
    model.measure_layers([s.words for s in examples.sentences if s.words], vectors)

    with nullcontext(checkpoints) if checkpoints else Checkpoints() as kept:
        state = run_epochs(
            model,
            examples,
            vectors,
            learner.recipe,
            seed=learner.seed,
            checkpoints=kept,
            workers=learner.workers,
        )
        still_improving = False
        if examples.dev and model.head.count_parameters():
            final_loss = model.loss(examples.dev, vectors)
            still_improving = state.schedule.warn_if_unfinished(model.head.name, final_loss)
        if learner.segments:
            scores, language_scores = _tune_segmenter(model, data.dev)
        else:
            scores, language_scores = _calibrate(model, examples.dev, vectors)

    record_training(
        model,
        model.about,
        treebanks={name: len(sentences) for name, sentences in learnt_from.train.items()},
        seed=learner.seed,
        epochs=state.epoch,
        recipe=asdict(learner.recipe),
        still_improving=still_improving,
        dev_scores=scores,
    )
    if len(language_scores) > 1:
        model.about["dev_scores_by_language"] = language_scores
    return model


def prepare(
    learner: Learner, data: TrainingData, encoder: BaseEncoder | None = None
) -> tuple[ParsingModel, TrainingData]:
    """A model with room for all that the data has, and the examples that it will learn from."""
    settings, model = learner.settings, learner.earlier() if learner.earlier else None
    encoder = model.encoder if model else encoder or make_encoder(settings)
    if learner.segments:
        can_encode = model.layers if model else not encoder.reads_files and encoder.depth
        if settings.layers == () or not can_encode:
            settings, data = replace(settings, layers=()), as_passages(data, encoder, ())
        else:
            data = as_passages(data, encoder, learner.encoded_languages)
    if model:
        model.extend(data.sentences, keep_subtypes=settings.keep_subtypes)
    else:
        model = ParsingModel.create(settings, data.sentences, seed=learner.seed, encoder=encoder)
    if isinstance(model.head, NeuralHead):
        model.head.mixed_precision = learner.mixed_precision
        for name in learner.fixed:
            model.head.get_parameter(name).requires_grad_(False)
    if not learner.is_trial:
        report_annotation(model.head, data.sentences)
    return model, usable_by(model.head, data).map(lambda s: model.as_read(s, model.encoder))


def stored_vectors(
    model: ParsingModel,
    sentences: Iterable[Words],
    store: FeatureStore | None = None,
    *,
    workers: int = 1,
) -> VectorSource:
    """The store, once it has these sentences; or the encoder itself, if that learns too."""
    if model.fine_tunes:
        return model.encoder
    store = store or FeatureStore(model.encoder)
    sentences = list(filter(None, sentences))
    if workers > 1:
        shares = [sentences[start::workers] for start in range(workers)]
        list(share_out(lambda n: store.require(shares[n], model.layers), range(workers), workers))
    store.require(sentences, model.layers)
    return store


def _calibrate(
    model: ParsingModel, dev: Sequence[Sentence], vectors: VectorSource
) -> tuple[Scores, dict[str, Scores]]:
    """Fit the confidences. The scores of all the sentences, and of each language's."""
    if not dev:
        return {}, {}
    languages, language_scores = by_language(dev), {}
    if len(languages) > 1:
        for code, sentences in languages.items():
            model.calibrate(sentences, vectors)
            language_scores[code] = dev_scores(model, sentences, vectors)
            if code in model.languages:
                model.head.spec.survey["languages"][code]["calibration"] = asdict(model.calibration)
    model.calibrate(dev, vectors)
    return dev_scores(model, dev, vectors), language_scores


def _tune_segmenter(
    model: ParsingModel, dev: Sequence[Sentence]
) -> tuple[Scores, dict[str, Scores]]:
    """Keep the encoder only where it pays. The mean scores, and each language's."""
    scores = {code: tune_language(model, code, own) for code, own in by_language(dev).items()}
    names = next(iter(scores.values()), {})
    return {name: fmean(own[name] for own in scores.values()) for name in names}, scores


def record_training(model: ParsingModel, earlier: Mapping[str, object], **facts: object) -> None:
    """Say what made the weights. Those adapted from ``earlier`` ones stay under their licence."""
    model.about = dict(facts)
    if earlier:
        model.about["continued_from"] = earlier
    model.about |= {name: earlier[name] for name in ("licence", "script") if name in earlier}
