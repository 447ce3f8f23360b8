"""What a summary is made of, and the names it shows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...analysis.schema import Sample
from ..charts import Chart
from ..tables import Table

METRIC_NAMES = {"las": "LAS", "uas": "UAS", "uuas": "UUAS", "rel_acc": "RelAcc"}
NO_INTERVALS = "This result has no intervals."


@dataclass
class Summary:
    title: str
    tables: list[Table] = field(default_factory=list)
    conclusions: list[str] = field(default_factory=list)
    #: Tables too long for the terminal, which only the page shows.
    details: list[Table] = field(default_factory=list)
    #: By the last part of their file names.
    charts: dict[str, Chart] = field(default_factory=dict)
    #: Parses to draw, by caption.
    samples: dict[str, Sample] = field(default_factory=dict)


def _shortened(names: Iterable[str], pattern: str) -> dict[str, str]:
    short = {name: re.sub(pattern, r"\1", name) for name in names}
    return short if len(set(short.values())) == len(short) else {name: name for name in short}


def treebank_labels(names: Iterable[str]) -> dict[str, str]:
    """``UD_English-EWT`` as ``English``, where that tells the treebanks apart."""
    return _shortened(names, r"^UD_([^-]+)-.*")


def encoder_labels(names: Iterable[str]) -> dict[str, str]:
    """Without their owners or folders, where that tells the encoders apart."""
    return _shortened(names, r"^(\w{2,}:)?[^@]*[/\\](?=[^/\\])")
