"""What each study's result holds. These are plain dictionaries, and are saved as they are.

A score's 95% interval is ``NAME_low`` to ``NAME_high``, and is None or absent if a single
sentence was scored. Its ``spread`` over seeds is absent if there was a single seed. Results of
release 0.1 have no ``provenance``, and intervals only in ``rank`` and on differences.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NotRequired, TypedDict, cast, get_args

Metric = Literal["las", "uas", "uuas", "rel_acc"]
ScoreName = Literal[Metric, "root_acc", "head_ece", "distance_spearman", "depth_spearman"]
METRICS: tuple[Metric, ...] = get_args(Metric)
SCORE_NAMES: tuple[ScoreName, ...] = get_args(ScoreName)
#: By name, with any ``NAME_spread``, ``NAME_low`` and ``NAME_high``.
Scores = dict[str, float]
#: Scores by name, and under ``spread`` their spreads by name.
MeanScores = dict[str, float | Scores]
#: ``matrix[source][target]``
Matrix = dict[str, dict[str, float]]
#: A record that is only saved and shown. The function that makes it names its keys.
Record = dict[str, object]
#: The rows of a table, each by column.
Rows = Iterable[Mapping[str, object]]


class NamedScores(TypedDict, total=False):
    """The :data:`Scores` that every parser has, in a record that holds other things too."""

    las: float
    uas: float
    uuas: float
    rel_acc: float


def named(scores: Scores) -> NamedScores:
    return cast(NamedScores, scores)


class Provenance(TypedDict):
    #: None for a call from Python.
    command: list[str] | None
    versions: dict[str, str]
    code: str
    #: Each file read, and its SHA-256. A stream has none.
    data: dict[str, str | None]
    #: Each one's name, revision, fingerprint and depth.
    encoders: list[dict[str, object]]


class Header(TypedDict):
    version: str
    provenance: Provenance


class Training(TypedDict):
    """How some models were made. A value that differs among them is a list of its values."""

    parser: str
    seeds: list[int]
    settings: dict[str, object]
    recipe: dict[str, object]


class Study(Header, Training):
    metric: Metric
    #: How many of the models were still improving when their training ended.
    still_improving: int


class Ranked(TypedDict):
    score: float
    low: float | None
    high: float | None
    tied_with_best: bool


class RankedSource(Ranked):
    source: str
    #: How far apart two sources typically have to be to differ significantly.
    significant_lead: float | None


class RankResult(Study):
    study: Literal["rank"]
    target: str
    method: Literal["gold", "agreement"]
    sentences: int
    ranking: list[RankedSource]
    joint_model: NotRequired[Training]


class Controls(TypedDict, total=False):
    """``adjacent`` is always measured, and the curves only when asked for."""

    random: list[Scores]
    control_task: list[Scores]
    selectivity: list[Scores]
    adjacent: Scores


class Curve(TypedDict):
    treebank: str
    #: A row for each layer, with its ``layer`` and ``relative_depth``.
    layers: list[Scores]
    #: The layers with the highest means, as the ``layers`` setting takes them.
    best_layers: list[int]


class Sweep(Curve):
    encoder: str
    #: For each metric that chose a layer: all layers whose intervals overlap that layer's.
    tied_layers: dict[Metric, list[int]]
    controls: Controls


class LayersResult(Study, Curve):
    """The fields of :class:`Curve` are those of the first sweep."""

    study: Literal["layers"]
    sweeps: list[Sweep]


class Cost(TypedDict):
    words_per_second: float
    pieces_per_word: float
    parameters: int


class RankedEncoder(Ranked, NamedScores, Cost):
    encoder: str
    spread: NotRequired[float]
    layers: list[int]
    tied_layers: dict[Metric, list[int]]


class EncodersResult(Study):
    study: Literal["encoders"]
    treebank: str
    ranking: list[RankedEncoder]
    curves: dict[str, list[Scores]]
    adjacent: Scores


class Arcs(TypedDict):
    heads: list[int]
    labels: list[str]


class Sample(TypedDict):
    words: list[str]
    gold: Arcs
    predicted: Arcs
    source: NotRequired[str]


class SavedModel(Training):
    #: The number of sentences that it learnt from, by treebank.
    treebanks: dict[str, int] | None


class TransferScores(TypedDict, total=False):
    las: Matrix
    uas: Matrix
    uuas: Matrix
    rel_acc: Matrix
    root_acc: Matrix
    head_ece: Matrix
    distance_spearman: Matrix
    depth_spearman: Matrix
    spread: dict[str, Matrix]
    #: The interval of the study's ``metric``.
    low: Matrix
    high: Matrix
    in_language_mean: MeanScores
    zero_shot_mean: MeanScores


class LeftOut(TypedDict, total=False):
    joint: dict[str, MeanScores]
    joint_mean: MeanScores
    joint_model: Training
    agreement: Matrix


class TransferResult(Study, TransferScores, LeftOut):
    study: Literal["transfer"]
    sources: list[str]
    targets: list[str]
    samples: dict[str, Sample]
    angles: dict[str, Matrix]
    lang2vec: Matrix
    #: Each source's scores on its own dev data; or, if it was trained elsewhere, how.
    dev: NotRequired[dict[str, MeanScores]]
    models: NotRequired[dict[str, SavedModel]]


class Correlation(TypedDict):
    rho: float
    p: float


class TagGap(TypedDict):
    tag: str
    words: int
    uas_a: float
    uas_b: float
    difference: float


class SchemePair(TypedDict):
    a: str
    b: str
    uas_a: float
    uas_b: float
    difference: float
    interval: list[float | None]
    uas_a_low: float | None
    uas_a_high: float | None
    uas_b_low: float | None
    uas_b_high: float | None
    difference_low: float | None
    difference_high: float | None
    split: Literal["test", "dev"]
    height_a: float
    height_b: float
    height_correlation: Correlation | None
    #: Each has its ``layer``, and ``uas_a``, ``uas_b`` and ``difference``.
    by_layer: list[Scores]
    by_tag: list[TagGap]
    #: For each scheme: the share that each input of the first seed's probe takes from each layer.
    mix: list[dict[str, dict[int, float]]]


class SchemesResult(Study):
    study: Literal["schemes"]
    pairs: list[SchemePair]
    height_correlation: Correlation | None


class TargetPrediction(TypedDict):
    rho: float
    tau: float
    pick: str
    lost: float


class Predictor(TypedDict):
    predictor: str
    pairs: int
    rho: float
    rho_p: float
    tau: float
    tau_p: float
    targets: dict[str, TargetPrediction]
    #: Means over ``targets``, if there are any.
    target_rho: NotRequired[float]
    target_tau: NotRequired[float]
    target_lost: NotRequired[float]
    target_tau_p: NotRequired[float]


class PredictorTest(TypedDict):
    a: str
    b: str
    rho_p: float | None
    tau_p: float | None
    target_tau_p: float | None


class CorrelateResult(Header):
    study: Literal["correlate"]
    reference: str
    metric: str
    permutations: int
    predictors: list[Predictor]
    differences: list[PredictorTest]


class Bin(NamedScores):
    bin: str
    words: int


Breakdown = Literal[
    "by_group", "by_relation", "by_dependency_length", "by_depth", "by_sentence_length", "by_tag",
    "by_projectivity",
]  # fmt: skip


class Profile(NamedScores):
    by_group: list[Bin]
    by_relation: list[Bin]
    by_dependency_length: list[Bin]
    by_depth: list[Bin]
    by_sentence_length: list[Bin]
    by_tag: list[Bin]
    by_projectivity: list[Bin]
    head_offsets: dict[str, float]
    non_projective_predicted: int
    root_labelled_as: dict[str, int]
    taken_for_root: dict[str, int]
    sample: Sample


class ParserTest(TypedDict):
    a: str
    b: str
    metric: str
    difference: float
    interval: list[float | None]
    p: float | None


class AnalyzeResult(Header):
    study: Literal["analyze"]
    gold: str
    keep_subtypes: bool
    parsers: dict[str, Profile]
    tests: list[ParserTest]


class TreebankShape(TypedDict):
    treebank: str
    split: str
    sentences: int
    words: int
    #: These three are None for a treebank with no tags.
    adp_percent: float | None
    aux_percent: float | None
    content_relations_percent: float | None
    dependency_length: float
    height: float


class StatsResult(Header):
    study: Literal["stats"]
    treebanks: list[TreebankShape]


Result = (
    RankResult | EncodersResult | LayersResult | TransferResult
    | CorrelateResult | AnalyzeResult | SchemesResult | StatsResult
)  # fmt: skip
