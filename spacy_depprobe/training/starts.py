"""What ``--init-from`` names: a shipped language, shipped weights, or a saved pipeline."""

from dataclasses import dataclass
from pathlib import Path

from ..config.settings import AUTO, Settings
from ..model import ParsingModel, load_weights
from ..model.storage import stored_parser
from ..treebank.languages import GENERAL
from ..weights import (
    best_saved,
    find_weights,
    has_segmenter,
    is_saved,
    is_shipped,
    pipeline_weights,
)
from ..weights.languages import shipped_code


@dataclass(frozen=True)
class Start:
    weights: str
    #: For a shipped pipeline, its language.
    language: str | None = None

    @classmethod
    def named(cls, name: str | Path, *, fast: bool = False) -> "Start":
        code = GENERAL if name == GENERAL else shipped_code(str(name))
        code = None if is_saved(Path(name)) else code
        if code is None:
            return cls(str(name))
        return cls(pipeline_weights(code, fast=fast), code)

    @property
    def is_complete(self) -> bool:
        """Whether it goes from raw text, and so has a segmenter to continue too."""
        return self.language is not None or has_segmenter(Path(self.weights))

    @property
    def parser(self) -> str:
        return stored_parser(find_weights(self.weights, parser="", language="xx"))

    def has(self, head: str) -> bool:
        if head == "segmenter":
            return self.is_complete
        return head != "tagger" or (best_saved(Path(self.weights)) / head).is_dir()

    def load(self, settings: Settings, language: str) -> ParsingModel:
        weights = AUTO if self.language and settings.parser == "segmenter" else self.weights
        language = self.language or language
        path = find_weights(weights, parser=settings.parser, language=language)
        return load_weights(path, settings, language=language if is_shipped(path) else None)
