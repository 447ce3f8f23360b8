"""The complete pipelines that come with the package."""

from collections.abc import Mapping
from typing import Any

import spacy
from spacy.language import Language

from ..config.registry import SEGMENTER, head_kind
from ..config.settings import TOKENIZER_SETTINGS, Settings
from ..heads.morphology import missing_columns
from ..system.errors import DepProbeError, logger
from ..weights import pipeline_weights
from ..weights.languages import language_code, shipped_languages, suggestion
from .building import spacy_code


def load_shipped(language: str, *, fast: bool, overrides: Mapping[str, Any]) -> Language:
    Settings.from_block("spelling", overrides)  # spaCy would print the whole config at a fault.
    code = language_code(language)
    is_general = code not in shipped_languages()
    if is_general and fast:
        raise DepProbeError(
            f"No fast pipeline is shipped for {code!r}.{suggestion(code)} Make one with "
            "`depprobe train TREEBANK --fast -o FAST`, or from a slower pipeline and raw text with "
            "`depprobe distill MODEL TEXT -o FAST`. The general pipeline has no fast form: leave "
            "out fast=True or --fast for it."
        )
    config = {"weights": pipeline_weights(code, fast=fast)}
    tokenizer = {"@tokenizers": SEGMENTER, "language": code, "use_encoder": not fast}
    tokenizer |= {name: value for name, value in overrides.items() if name in TOKENIZER_SETTINGS}
    nlp = spacy.blank(spacy_code(code), config={"nlp": {"tokenizer": tokenizer}})
    parser: Any = nlp.add_pipe(
        head_kind("spelling").factory, name="spelling", config={**config, **overrides}
    )
    nlp.meta["name"] = "depprobe_fast" if fast else "depprobe"
    lacking = missing_columns(parser.parsing_model.head.morphology(code).facts)
    if lacking and not is_general:
        treebank = shipped_languages()[code].treebank
        logger.warning("%s has no %s: that is left empty.", treebank, " and no ".join(lacking))
    return nlp
