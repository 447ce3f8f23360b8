"""Saving trained heads as a pipeline."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.util import load_config_from_str, load_model_from_config

from ..config.files import render_config
from ..config.recipes import Recipe
from ..config.settings import AUTO, Settings
from ..model import ParsingModel
from ..system.errors import DepProbeError
from ..system.files import atomic_folder
from ..weights import WEIGHTS_FILE
from .opening import find_component, language_config, spacy_code

_PIPELINE_PARTS = {"config.cfg", "meta.json", "tokenizer", "vocab"}


def check_replaceable(path: str | Path) -> None:
    """Saving replaces the whole folder, so it must hold nothing but an earlier save."""
    path = Path(path)
    if path.exists() and not path.is_dir():
        raise DepProbeError(f"{path} is a file; a pipeline needs a folder")
    children = list(path.iterdir()) if path.exists() else []
    is_saved = any(path.glob(f"*/{WEIGHTS_FILE}"))
    for child in children:
        if not is_saved or not (child.name in _PIPELINE_PARTS or (child / WEIGHTS_FILE).is_file()):
            raise DepProbeError(
                f"{path} holds {child.name}, which saving a pipeline there would remove: "
                "choose a new or empty folder"
            )


def save_pipeline(
    model: ParsingModel,
    settings: Settings,
    recipe: Recipe,
    path: str | Path,
    *,
    language: str,
    segmenter: ParsingModel | None = None,
    tagger: ParsingModel | None = None,
) -> None:
    """Write a pipeline that ``spacy.load`` opens, whose config would train it again."""
    check_replaceable(path)
    spec = model.head.spec
    settings = replace(
        settings,
        encoder=model.record.name if model.record else None,
        revision=model.record.revision if model.record else None,
        layers=spec.layers,
        mix=spec.mix,
        normalise=spec.normalise,
        keep_subtypes=spec.keep_subtypes,
        options=spec.options,
        weights=AUTO,
    )
    seed = model.about.get("seed", 0)
    config = load_config_from_str(render_config(settings, recipe, seed=seed, full=bool(segmenter)))
    config["paths"].update(train=None, dev=None)
    if segmenter:
        config["nlp"]["lang"], config["nlp"]["tokenizer"]["language"] = (
            spacy_code(language),
            language,
        )
    else:
        config["nlp"].update(language_config(language))
    if tagger:
        config["components"]["tagger"].update(layers=list(tagger.head.spec.layers))
    nlp: Any = load_model_from_config(config, auto_fill=True)
    find_component(nlp).parsing_model = model
    if segmenter:
        nlp.tokenizer.model = segmenter
    if tagger:
        nlp.get_pipe("tagger").parsing_model = tagger
    nlp.meta["name"] = settings.parser
    scores = model.about.get("dev_scores", {})
    nlp.meta["performance"] = {
        f"{head.name}_{name}": scores[name] / 100
        for head in (model.head, *([tagger.head] if tagger else ()))
        for name in head.kind.metrics
        if name in scores
    }
    with atomic_folder(path) as partial:
        nlp.to_disk(partial)
