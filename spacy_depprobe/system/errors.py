"""The project's error type and its channel for messages."""

import logging

logger = logging.getLogger("spacy_depprobe")


class DepProbeError(ValueError):
    """A fault in input, settings or surroundings. Its text names the cause."""


class FileFault(DepProbeError):
    """A fault of one input or output, which need not stop the work on others."""


def missing_extra(extra: str, purpose: str) -> DepProbeError:
    return DepProbeError(
        f"{purpose} needs the '{extra}' extra: in a clone of spacy-depprobe, "
        f'run pip install ".[{extra}]"'
    )
