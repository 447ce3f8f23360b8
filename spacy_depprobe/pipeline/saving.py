"""Saving trained heads as a pipeline."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.util import load_model_from_config

from ..config.recipes import Recipe
from ..config.settings import AUTO, Settings
from ..model import ParsingModel
from ..model.finding import UD_LANGUAGE
from ..system.errors import DepProbeError
from ..system.files import atomic_folder
from ..weights import WEIGHTS_FILE
from .configs import training_config
from .opening import language_config, spacy_code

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
    **others: ParsingModel,
) -> None:
    """Write a pipeline that ``spacy.load`` opens, whose config would train it again.

    ``others`` are a complete pipeline's other heads, by name.
    """
    check_replaceable(path)
    segmenter = others.pop("segmenter", None)
    heads = [_as_trained(settings.for_head(name), each) for name, each in others.items()]
    heads.append(_as_trained(settings, model))
    config = training_config(heads, recipe, seed=model.about.get("seed", 0), full=bool(segmenter))
    if segmenter:
        config["nlp"]["lang"] = spacy_code(language)
        config["nlp"]["tokenizer"]["language"] = language
    else:
        config["nlp"].update(language_config(language))
    nlp: Any = load_model_from_config(config, auto_fill=True)
    if segmenter:
        nlp.tokenizer.model = segmenter
    scores, nlp.meta["performance"] = model.about.get("dev_scores", {}), {}
    for each in (model, *others.values()):
        kind = each.head.kind
        nlp.get_pipe(kind.component).parsing_model = each
        own = {f"{kind.name}_{name}": scores[name] / 100 for name in kind.metrics if name in scores}
        nlp.meta["performance"] |= own
    nlp.meta |= {"name": settings.parser, UD_LANGUAGE: language}
    with atomic_folder(path) as partial:
        nlp.to_disk(partial)


def _as_trained(settings: Settings, model: ParsingModel) -> Settings:
    spec = model.head.spec
    return replace(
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
