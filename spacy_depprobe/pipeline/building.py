"""A pipeline around a parser, from a blank one or from a saved one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
import srsly
from spacy.language import Language
from spacy.util import get_lang_class

from ..config.registry import TREE, head_kind, head_of_factory
from ..config.settings import TOKENIZER_SETTINGS
from ..system.errors import DepProbeError, logger
from ..weights import best_saved, has_segmenter
from ..weights.languages import shipped_code
from .component import DependencyProbe
from .loading import UD_LANGUAGE

_PLAIN_TOKENIZER = {"@tokenizers": "spacy.Tokenizer.v1"}


def spacy_code(language: str) -> str:
    """spaCy has no class for some of UD's languages, and its multilingual one stands in."""
    try:
        get_lang_class(language)
    except ImportError:
        return "xx"
    return language


def language_config(language: str) -> dict[str, Any]:
    """The ``[nlp]`` settings that tokenise a language as well as this installation can."""
    if spacy_code(language) != language:
        logger.warning("spaCy has no language %r: using its multilingual xx.", language)
        return {"lang": "xx"}
    try:
        return {"lang": spacy.blank(language).lang}
    except ImportError:
        logger.warning(
            "spaCy's tokenizer for %r needs a package that is not installed: "
            "text will be split only at spaces and punctuation.",
            language,
        )
        return {"lang": language, "tokenizer": _PLAIN_TOKENIZER}


def blank_pipeline(language: str) -> Language:
    config = language_config(language)
    return spacy.blank(config.pop("lang"), config={"nlp": config})


def shipped_pipeline(parser: str, language: str, overrides: Mapping[str, Any]) -> Language:
    nlp = blank_pipeline(language)
    nlp.meta[UD_LANGUAGE] = shipped_code(language) or language
    nlp.add_pipe(head_kind(parser).factory, name=parser, config=dict(overrides))
    return nlp


def find_component(nlp: Language) -> DependencyProbe:
    found = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, DependencyProbe)]
    if not found:
        raise DepProbeError(f"The pipeline has no spacy-depprobe component, only {nlp.pipe_names}")
    return ([pipe for pipe in found if TREE in pipe.settings.kind.fills] or found)[-1]


def load_pipeline(name: str | Path, overrides: Mapping[str, Any]) -> Language:
    """A saved or installed pipeline, with ``overrides`` on its parser's settings."""
    path = best_saved(Path(name))
    if not path.exists() and spacy.util.is_package(str(name)):
        meta = spacy.util.get_model_meta(spacy.util.get_package_path(str(name)))
        path = spacy.util.get_package_path(str(name)) / "{lang}_{name}-{version}".format(**meta)
    if not (path / "config.cfg").is_file():
        raise DepProbeError(f"{name} is not a saved pipeline: it has no config.cfg")
    try:
        components = spacy.util.load_config(path / "config.cfg")["components"]
        own = [key for key, block in components.items() if head_of_factory(block.get("factory"))]
        changes: Any = {"components": {key: dict(overrides) for key in own}} if overrides else {}
        if overrides and has_segmenter(path):
            shared = {key: overrides[key] for key in TOKENIZER_SETTINGS if key in overrides}
            changes["nlp"] = {"tokenizer": shared}
        nlp = spacy.load(path, config=changes)
    except (DepProbeError, MemoryError):
        raise
    except Exception as error:  # Each of a pipeline's files has a reader with errors of its own.
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        raise DepProbeError(
            f"Cannot open the pipeline {name}; {_damaged(path)}: {reason}"
        ) from None
    find_component(nlp)
    return nlp


def _factories_in(config_file: Path) -> list[str]:
    """The components' blocks come late, so a file that was cut short lacks them."""
    config = spacy.util.load_config(config_file)
    return [config["components"][name]["factory"] for name in config["nlp"]["pipeline"]]


def _damaged(pipeline: Path) -> str:
    """Which of a saved pipeline's own files fails to be read, for a message."""
    readers: dict[str, Any] = {
        "config.cfg": _factories_in,
        "meta.json": spacy.util.load_meta,
        "vocab": lambda file: spacy.Vocab().from_disk(file),
        "tokenizer": lambda file: (
            file.is_dir() or has_segmenter(pipeline) or srsly.read_msgpack(file)["prefix_search"]
        ),
    }
    for name, read in readers.items():
        try:
            read(pipeline / name)
        except Exception:
            return f"its {name} is damaged or missing"
    return "spaCy says"
