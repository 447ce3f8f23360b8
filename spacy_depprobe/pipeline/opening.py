"""The spaCy pipeline of a model that has been found."""

from collections.abc import Iterable, Mapping

import spacy
import srsly
from spacy.language import Language
from spacy.util import get_lang_class

from ..config.outputs import NER, TREE
from ..config.registry import COMPLETE_LANGUAGE, SEGMENTER, head_kind, head_of_block
from ..config.settings import AUTO, TOKENIZER_SETTINGS, Settings
from ..model import ParsingModel
from ..model.finding import UD_LANGUAGE, FoundModel, damaged
from ..system.errors import DepProbeError, logger
from ..weights import best_shipped
from ..weights.languages import shipped_code, shipped_languages
from .component import DependencyProbe
from .tokenizer import SegmentingTokenizer

Overrides = Mapping[str, object]
_PLAIN_TOKENIZER = {"@tokenizers": "spacy.Tokenizer.v1"}


def open_pipeline(
    found: FoundModel,
    overrides: Overrides,
    *,
    language: str = "xx",
    exclude: str | Iterable[str] = (),
) -> Language:
    """``overrides`` are settings for its components. ``language`` is for weights that have none."""
    Settings.from_block(found.parser, overrides)  # spaCy would print the whole config at a fault.
    if found.folder:
        nlp = _saved_pipeline(found, overrides)
    elif found.is_complete:
        nlp = _shipped_pipeline(found, overrides)
    else:
        nlp = parser_alone(found.parser, language, {**overrides, "weights": found.name})
    _leave_out(nlp, [exclude] if isinstance(exclude, str) else exclude)
    # A saved part has done this as it was read.
    for part in () if found.folder else (nlp.tokenizer, *dict(nlp.pipeline).values()):
        if isinstance(part, SegmentingTokenizer | DependencyProbe):
            part.require_encoder()
    return nlp


def _leave_out(nlp: Language, names: Iterable[str]) -> None:
    """Only some languages have entities, and a program may ask the same of them all."""
    for name in dict.fromkeys(names):
        if name in nlp.component_names:
            nlp.remove_pipe(name)
        elif name != NER:
            raise DepProbeError(f"Cannot exclude {name!r}: the pipeline has {nlp.component_names}")


def parser_alone(parser: str, language: str, overrides: Overrides) -> Language:
    """One head after spaCy's tokenizer."""
    nlp, kind = blank_pipeline(language), head_kind(parser)
    nlp.meta[UD_LANGUAGE] = shipped_code(language) or language
    nlp.add_pipe(kind.factory, name=kind.component, config=dict(overrides))
    return nlp


def _shipped_pipeline(found: FoundModel, overrides: Overrides) -> Language:
    code, kind = found.name, head_kind(found.parser)
    weights = found.file(kind.name).stem
    is_fast, overrides = weights.startswith("fast"), {"precision": AUTO, **overrides}
    tokenizer = {"@tokenizers": SEGMENTER, "language": code, "use_encoder": not is_fast}
    if (segmenter := found.files["segmenter"]) != best_shipped("segmenter", code):
        tokenizer["weights"] = segmenter.stem
    config = {"tokenizer": tokenizer | _of_tokenizer(found, overrides), **COMPLETE_LANGUAGE}
    nlp = spacy.blank(spacy_code(code), config={"nlp": config})
    nlp.add_pipe(kind.factory, name=kind.component, config={"weights": weights, **overrides})
    if NER in found.files:
        shared = {name: x for name, x in overrides.items() if name in TOKENIZER_SETTINGS}
        shared["weights"] = found.files[NER].stem
        nlp.add_pipe(head_kind(NER).factory, name=NER, config=shared)
    nlp.meta["name"] = "depprobe_fast" if is_fast else "depprobe"
    lacking = find_component(nlp).parsing_model.head.lacking(code)
    if lacking and code in shipped_languages():
        treebank = shipped_languages()[code].treebank
        logger.warning("%s has no %s: that is left empty.", treebank, " and no ".join(lacking))
    return nlp


def _saved_pipeline(found: FoundModel, overrides: Overrides) -> Language:
    """With its config brought up to date: earlier ones name a plain factory, or lack a callback."""
    assert found.folder is not None
    blocks = spacy.util.load_config(found.folder / "config.cfg")["components"]
    heads = {name: head for name, block in blocks.items() if (head := head_of_block(block))}
    own = {name: {**overrides, "factory": head_kind(head).factory} for name, head in heads.items()}
    changes: dict[str, object] = {"components": own}
    if found.is_complete:
        changes["nlp"] = {"tokenizer": _of_tokenizer(found, overrides), **COMPLETE_LANGUAGE}
    try:
        return spacy.load(found.folder, config=changes)
    except (DepProbeError, MemoryError):
        raise
    except Exception as error:  # Each of a pipeline's files has a reader with errors of its own.
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        raise DepProbeError(f"{_fault(found)}: {reason}") from None


def _of_tokenizer(found: FoundModel, overrides: Overrides) -> dict[str, object]:
    """An encoder that is named is the parser's, and the segmenter may have another."""
    names, naming = set(TOKENIZER_SETTINGS), {"encoder", "revision"} & set(overrides)
    if naming and found.reads_other_encoder("segmenter", found.encoder_of(found.parser)):
        names -= naming
    return {name: value for name, value in overrides.items() if name in names}


def _fault(found: FoundModel) -> object:
    """Which of the files that spaCy reads for itself cannot be read, for a message."""
    assert found.folder is not None
    try:
        part = "vocab"
        spacy.Vocab().from_disk(found.folder / part)
        part = "tokenizer"
        if not found.is_complete and not (found.folder / part).is_dir():
            srsly.read_msgpack(found.folder / part)["prefix_search"]
    except Exception:
        return damaged(found.name, part)
    return f"Cannot open the pipeline {found.name}"


def find_component(nlp: Language) -> DependencyProbe:
    """The one that gives the tree, or the last of ours if none does."""
    found = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, DependencyProbe)]
    if not found:
        raise DepProbeError(f"The pipeline has no spacy-depprobe component, only {nlp.pipe_names}")
    return ([pipe for pipe in found if TREE in pipe.settings.kind.fills] or found)[-1]


def models_of(nlp: Language) -> list[ParsingModel]:
    return [pipe.parsing_model for _, pipe in nlp.pipeline if isinstance(pipe, DependencyProbe)]


def spacy_code(language: str) -> str:
    """spaCy has no class for some of UD's languages, and its multilingual one stands in."""
    try:
        get_lang_class(language)
    except ImportError:
        return "xx"
    return language


def language_config(language: str) -> dict[str, object]:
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
    return spacy.blank(str(config.pop("lang")), config={"nlp": config})
