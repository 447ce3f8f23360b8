"""From what a user types to the files of a model."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import srsly
from confection import Config

from ..config.outputs import NER, TAGS, TREE
from ..config.registry import SEGMENTER, head_kind, head_of_block
from ..config.settings import AUTO, Settings
from ..encoder.opening import EncoderRecord
from ..system.errors import DepProbeError, logger
from ..treebank.languages import GENERAL
from ..weights import FOLDER, SUFFIX, WEIGHTS_FILE, best_shipped, shipped_names
from ..weights.languages import (
    HARD_TO_SEGMENT,
    entity_source,
    is_shipped_language,
    language_code,
    shipped_languages,
    suggestion,
)
from .parsing_model import ParsingModel
from .storage import load_weights, stored_header

#: In a pipeline's meta, the language that it was asked for where spaCy has only xx.
UD_LANGUAGE = "ud_language"


@dataclass(frozen=True)
class FoundModel:
    """Where a model's heads are. Nothing of them is loaded yet."""

    name: str
    #: Each head's weights by its name, in the order in which they run.
    files: dict[str, Path]
    #: None for weights alone, which belong to no language.
    language: str | None = None
    #: That of a saved pipeline.
    folder: Path | None = None

    @property
    def is_complete(self) -> bool:
        """Whether it has a segmenter, and so goes from raw text by itself."""
        return "segmenter" in self.files and len(self.files) > 1

    @property
    def parser(self) -> str:
        """The head that gives the tree, or the last one if none does."""
        heads = list(self.files)
        return ([head for head in heads if TREE in head_kind(head).fills] or heads)[-1]

    def file(self, head: str) -> Path:
        """A head's own weights, or else the parser's, of which a tagger may be a part."""
        return self.files.get(head) or self.files[self.parser]

    def reads_other_encoder(self, head: str, record: EncoderRecord | None) -> bool:
        """Whether a head was trained on another encoder than that of ``record``."""
        own = self.encoder_of(head)
        return bool(own and record and own.weights_fingerprint != record.weights_fingerprint)

    def encoder_of(self, head: str) -> EncoderRecord | None:
        stored = stored_header(self.file(head))["encoder"]
        return EncoderRecord(**stored) if stored else None

    def load(self, settings: Settings, language: str) -> ParsingModel:
        """One head. Of the shipped weights for many languages, it holds one language's part."""
        path, language = self.file(settings.parser), self.language or language
        # A copy of a shipped file must still give a language its own group's weights.
        if not path.is_relative_to(FOLDER) and "groups" not in stored_header(path):
            return load_weights(path, settings)
        model = load_weights(path, settings, language=language)
        if language in shipped_languages() and language in model.languages:
            model.about["script"] = shipped_languages()[language].script
        is_general = GENERAL in model.languages and language != GENERAL
        if is_general and TAGS in settings.kind.fills:
            logger.warning(
                "No pipeline was trained on %r: using the general one, which is far less accurate "
                "and gives no features or lemmas.%s",
                language,
                suggestion(language),
            )
        return model


def find_model(name: str | Path, *, fast: bool = False, any_language: bool = False) -> FoundModel:
    """The first that ``name`` is of: something saved, a package, shipped weights, a language.

    ``fast`` chooses a language's pipeline. With ``any_language``, a code that has no pipeline of
    its own gets the general one; without, it is taken for a mistyped path.
    """
    text, path = str(name), Path(name).expanduser()
    is_language = text == GENERAL or is_shipped_language(text)
    # A folder or a file of text may well be named as its language is, and is no model.
    for place in (None if is_language and path.is_file() else path, _package_folder(text)):
        if place and (found := _saved(text, place)):
            return found
    if text in shipped_names():
        return _weights(text, FOLDER / f"{text}{SUFFIX}")
    if is_language or (any_language and path.name == text):
        return find_language(text, fast=fast)
    raise DepProbeError(
        f"No model at {text!r}: give a saved pipeline, a weights file, a shipped language, "
        f"or one of {', '.join(shipped_names())}.{suggestion(text)}"
    )


def find_language(language: str, *, fast: bool = False) -> FoundModel:
    """The complete pipeline that is shipped for a language, or else the general one."""
    code = language_code(language)
    files = {
        "segmenter": best_shipped("segmenter", code),
        "spelling": best_shipped("fast" if fast else "spelling", code),
    }
    if fast and code in HARD_TO_SEGMENT:
        files["segmenter"] = FOLDER / f"segmenter-fast{SUFFIX}"
    if entity_source(code):
        files[NER] = FOLDER / f"ner-fast{SUFFIX}" if fast else best_shipped(NER, code)
    return FoundModel(code, files, code)


def find_weights(weights: str, *, head: str, language: str) -> FoundModel:
    """What a component's ``weights`` setting names. ``auto`` is the best that is shipped."""
    if weights != AUTO:
        return find_model(weights)
    path = best_shipped("spelling" if head == "tagger" else head, language)
    if not path.is_file():
        raise DepProbeError(
            f"No weights are shipped for {head}: train it first, with "
            f"`depprobe train TREEBANK --parser {head} -o MODEL_DIR`"
        )
    return FoundModel(path.stem, {head: path})


def _saved(name: str, path: Path) -> FoundModel | None:
    if (path / "model-best").is_dir():  # The output of `spacy train`.
        path /= "model-best"
    if (path / "config.cfg").is_file():
        return _pipeline(name, path)
    file = path / WEIGHTS_FILE if path.is_dir() else path
    return _weights(name, file) if file.is_file() else None


def _weights(name: str, file: Path) -> FoundModel:
    return FoundModel(name, {stored_header(file)["spec"]["parser"]: file})


def _pipeline(name: str, folder: Path) -> FoundModel:
    try:
        part = "config.cfg"
        config = Config().from_disk(folder / part)
        blocks = {each: config["components"][each] for each in config["nlp"]["pipeline"]}
        tokenizer, language = config["nlp"]["tokenizer"], config["nlp"]["lang"]
        part = "meta.json"
        language = srsly.read_json(folder / part).get(UD_LANGUAGE) or language
    except Exception:  # configparser, confection and srsly each raise their own.
        raise damaged(name, part) from None
    heads = {each: head_of_block(block) for each, block in blocks.items()}
    files = {head: folder / each / WEIGHTS_FILE for each, head in heads.items() if head}
    if not files:
        raise DepProbeError(f"{name} has no spacy-depprobe component, only {list(blocks)}")
    if tokenizer.get("@tokenizers") == SEGMENTER:
        files = {"segmenter": folder / "tokenizer", **files}
    return FoundModel(name, files, tokenizer.get("language") or language, folder)


def damaged(pipeline: str, part: str) -> DepProbeError:
    return DepProbeError(f"Cannot open the pipeline {pipeline}; its {part} is damaged or missing")


def _package_folder(name: str) -> Path | None:
    """Where the pipeline is in a package that `spacy package` made."""
    spec = find_spec(name) if name.isidentifier() else None
    if spec is None or spec.origin is None:
        return None
    configs = Path(spec.origin).parent.glob(f"{name}-*/config.cfg")
    return next((config.parent for config in configs), None)
