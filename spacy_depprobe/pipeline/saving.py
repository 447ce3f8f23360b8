"""Saving trained heads as a pipeline."""

from dataclasses import replace
from typing import Any

from spacy.util import load_model_from_config

from ..config.recipes import Recipe
from ..config.settings import AUTO, Settings
from ..model import ParsingModel
from ..model.finding import UD_LANGUAGE
from ..system.outputs import Output
from .configs import training_config
from .opening import language_config, spacy_code


def save_pipeline(
    model: ParsingModel,
    settings: Settings,
    recipe: Recipe,
    output: Output,
    *,
    language: str,
    **others: ParsingModel,
) -> None:
    """Write a pipeline that ``spacy.load`` opens, whose config would train it again.

    ``others`` are a complete pipeline's other heads, by name.
    """
    segmenter = others.pop("segmenter", None)
    heads = [_as_trained(settings.for_head(name), each) for name, each in others.items()]
    heads.append(_as_trained(settings, model))
    config = training_config(heads, recipe, seed=model.about.get("seed", 0), full=bool(segmenter))
    if segmenter:
        config["nlp"]["lang"] = spacy_code(language)
        config["nlp"]["tokenizer"]["language"] = language
        if record := segmenter.record:
            config["nlp"]["tokenizer"] |= {"encoder": record.name, "revision": record.revision}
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
    with output.writing() as partial:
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
