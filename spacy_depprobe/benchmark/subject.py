"""What is measured."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from spacy.language import Language

from ..config.settings import MAX_SENTENCE_WORDS
from ..corpora.inputs import Input
from ..model.finding import find_language, find_model
from ..parsing.text import TextOptions
from ..pipeline.opening import open_pipeline, parser_alone
from ..pipeline.text_parser import spacy_split
from ..system.device import use_device
from ..treebank import Sentence
from ..treebank.reader import language_of


@dataclass(frozen=True, kw_only=True)
class Subject:
    """A saved pipeline, or else a parser with its shipped weights, or the fast pipeline."""

    model: str | None = None
    parser: str = "depprobe"
    fast: bool = False
    language: str | None = None
    overrides: Mapping[str, object] = field(default_factory=dict)
    gpu_id: int = -1

    def language_for(self, path: str | Path) -> str:
        return self.language or language_of(path) or "en"

    def load(self, path: str | Path, **changes: object) -> Language:
        """The pipeline, for parsing the file at ``path``."""
        use_device(self.gpu_id)
        settings = {**self.overrides, **changes}
        if self.model:
            return open_pipeline(find_model(self.model), settings)
        if self.fast:
            return open_pipeline(find_language(self.language_for(path), fast=True), settings)
        return parser_alone(self.parser, self.language_for(path), settings)

    def arguments(self, path: str | Path) -> list[str]:
        """The same choice, as options of ``depprobe parse``."""
        options = {**self.overrides, "gpu_id": self.gpu_id, "model": self.model}
        if not self.model:
            parser = None if self.fast else self.parser
            options |= {"lang": self.language_for(path), "parser": parser}
        named = [f"--{k.replace('_', '-')}={v}" for k, v in options.items() if v is not None]
        return named + ["--fast"] * self.fast

    def read(self, path: str | Path, words: int | None) -> list[Sentence]:
        """All of a file's sentences, or every nth so as to have about ``words`` words."""
        split = spacy_split(self.language_for(path))
        sentences = list(Input(path, TextOptions()).sentences(split, MAX_SENTENCE_WORDS))
        return sentences[:: max(1, round(sum(map(len, sentences)) / words)) if words else 1]
