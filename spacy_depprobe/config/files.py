"""Settings and a recipe out of a spaCy training config."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from confection import Config

from ..system.errors import DepProbeError, logger
from ..system.files import read_lines
from .recipes import PROBE_RECIPE, Recipe
from .registry import PARSERS, SEGMENTER, head_of_block
from .settings import Settings

DEFAULT_SEED = 41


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
    settings = Settings.from_block(head, {k: x for k, x in blocks[0].items() if k != "factory"})
    training = config.get("training", {})
    seed, patience = training.get("seed"), training.get("patience")
    if training.get("max_steps") or (patience and not isinstance(patience, dict)):
        logger.warning("%s: limits counted in steps apply to `spacy train` only.", path)
    return (
        settings,
        _recipe_from(training, settings.kind.recipe),
        DEFAULT_SEED if seed is None else seed,
    )
