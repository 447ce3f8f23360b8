"""Settings and a recipe as a spaCy training config, and back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from confection import Config

from ..system.errors import DepProbeError, logger
from ..system.files import read_lines
from . import template
from .recipes import PROBE_RECIPE, Recipe
from .registry import COMPLETE_LANGUAGE, COMPONENTS, MBERT, PARSERS, SEGMENTER, head_of_block
from .settings import AUTO, SHARED_SETTINGS, TOKENIZER_SETTINGS, Settings

SHARED = "depprobe_shared"
PAPER = "depprobe_paper"
FULL = "full"
CONFIG_NAMES = (*COMPONENTS, SHARED, PAPER, FULL)
DEFAULT_SEED = 41


def _lines(block: Mapping[str, Any]) -> str:
    # A dollar sign in a user's path would otherwise start a variable.
    return "\n".join(
        f"{key} = {json.dumps(value).replace('$', '$$')}" for key, value in block.items()
    )


def _segmenter_block(settings: Settings) -> str:
    block: dict[str, Any] = {"@tokenizers": SEGMENTER, "language": None, "weights": AUTO}
    # Not variables: spaCy makes the tokenizer before it has read the components.
    block |= {name: getattr(settings, name) for name in TOKENIZER_SETTINGS}
    return _lines({**block, "use_encoder": settings.layers not in ((), (0,))})


def render_config(
    settings: Settings,
    recipe: Recipe,
    *,
    seed: int = DEFAULT_SEED,
    full: bool = False,
    taggers: Sequence[Settings] = (),
) -> str:
    """``full`` adds a segmenter, and ``taggers`` are components that come before the parser."""
    parser, on_plateau = settings.parser, recipe.schedule == "plateau"
    upstream = [settings.upstream] if settings.upstream else []
    pipeline = [*upstream, *(each.kind.component for each in (*taggers, settings))]
    blocks = (
        f"\n[components.{each.kind.component}]\n"
        + _lines({"factory": each.kind.factory, **each.to_block()})
        + "\n"
        for each in (*taggers, settings)
    )
    # `fit` rises as the dev loss falls, which the paper's recipe stops and chooses by.
    deciding = "fit" if on_plateau else settings.kind.main_metric
    scores = (*settings.kind.metrics, "fit") if on_plateau else settings.kind.metrics
    in_epochs = {"before_update.steps": "${training.max_epochs}", "eval_frequency": "1"}
    in_epochs |= {"patience": str(recipe.patience)} if on_plateau else {}
    return template.CONFIG.format(
        **asdict(recipe),
        summary=template.FULL_SUMMARY if full else settings.kind.summary,
        tokenizer=_segmenter_block(settings) if full else template.LANGUAGE_TOKENIZER,
        segmenter_data=template.SEGMENTER_DATA if full else "",
        after_creation=json.dumps(COMPLETE_LANGUAGE["after_creation"] if full else None),
        pipeline=json.dumps(pipeline),
        frozen=json.dumps(upstream),
        components=template.TRANSFORMER * bool(upstream) + "".join(blocks),
        seed=seed,
        no_patience="" if on_plateau else "patience = 0\n",
        step_counts="".join(
            template.EPOCHS.format(key=key, count=n) for key, n in in_epochs.items()
        ),
        score_weights=_lines({f"{parser}_{name}": float(name == deciding) for name in scores}),
    )


def named_config(name: str) -> str:
    """The text of ``configs/NAME.cfg``."""
    if name not in CONFIG_NAMES:
        raise DepProbeError(f"No config is named {name!r}; choose from {', '.join(CONFIG_NAMES)}")
    if name == PAPER:
        return render_config(Settings(encoder=MBERT, normalise=False), Recipe())
    parser = "spelling" if name == FULL else name
    settings = Settings(upstream="transformer") if name == SHARED else Settings(parser=parser)
    if settings.kind.layers and name != SHARED:
        settings = replace(settings, encoder=MBERT)
    return render_config(settings, settings.kind.recipe, full=name == FULL)


def _recipe_from(training: Mapping[str, Any], default: Recipe) -> Recipe:
    optimizer, batcher = training.get("optimizer") or {}, training.get("batcher") or {}
    patience = training.get("patience")
    if training and default is PROBE_RECIPE:
        default = Recipe()  # What a config leaves unsaid is as in the paper.
    found = {
        "epochs": training.get("max_epochs"),
        "dropout": training.get("dropout"),
        "batch_size": batcher.get("size"),
        "min_batches": batcher.get("min_batches"),
        "learn_rate": optimizer.get("learn_rate"),
        "weight_decay": optimizer.get("L2"),
        "beta2": optimizer.get("beta2"),
        "grad_clip": optimizer.get("grad_clip"),
        "schedule": (training.get("before_update") or {}).get("schedule"),
        "patience": patience.get("count") if isinstance(patience, dict) else None,
    }
    return replace(default, **{name: value for name, value in found.items() if value is not None})


def names_segmenter(config: Path) -> bool:
    return config.is_file() and SEGMENTER.encode() in config.read_bytes()


def read_config(path: str | Path) -> tuple[Settings, Recipe, int]:
    """The parser's settings, recipe and seed from a spaCy training config."""
    text = "\n".join(line for _, line in read_lines(path))
    try:
        config = Config().from_str(text)
    except Exception as error:  # configparser and confection each raise their own.
        raise DepProbeError(f"{path}: not a spaCy config: {' '.join(str(error).split())}") from None
    components = list(config.get("components", {}).values())
    if SEGMENTER in text:  # A complete pipeline's other heads follow from its parser.
        components = [b for b in components if head_of_block(b) in (None, *PARSERS)]
    blocks = [dict(block) for block in components if head_of_block(block)]
    if len(blocks) != 1 or len(components) != 1:
        raise DepProbeError(
            f"{path}: this command takes a config whose one component is a spacy-depprobe "
            "parser; `spacy train` takes any other"
        )
    head = str(head_of_block(blocks[0]))
    own = {key: x for key, x in blocks[0].items() if x is not None or key in SHARED_SETTINGS}
    del own["factory"]
    settings = Settings.from_block(head, own)
    training = config.get("training", {})
    seed, patience = training.get("seed"), training.get("patience")
    if training.get("max_steps") or (patience and not isinstance(patience, dict)):
        logger.warning("%s: limits counted in steps apply to `spacy train` only.", path)
    return (
        settings,
        _recipe_from(training, settings.kind.recipe),
        DEFAULT_SEED if seed is None else seed,
    )
