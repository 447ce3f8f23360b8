"""The weights shipped with the package, and finding the file that a ``weights`` setting names."""

from pathlib import Path

from ..config.registry import SEGMENTER
from ..config.settings import AUTO
from ..system.errors import DepProbeError

SUFFIX = ".safetensors"
#: A saved component's one file.
WEIGHTS_FILE = "weights" + SUFFIX
FOLDER = Path(__file__).parent


def shipped_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob(f"*{SUFFIX}"))


def best_saved(path: Path) -> Path:
    """The output folder of `spacy train` stands for its best pipeline."""
    return path / "model-best" if (path / "model-best").is_dir() else path


def is_saved(path: Path) -> bool:
    """A folder of text or trees may well be named as its language is, and is no model."""
    inside = (best_saved(path) / name for name in ("config.cfg", WEIGHTS_FILE))
    return any(file.is_file() for file in (path, *inside))


def names_segmenter(config: Path) -> bool:
    return config.is_file() and SEGMENTER.encode() in config.read_bytes()


def has_segmenter(pipeline: Path) -> bool:
    return names_segmenter(best_saved(pipeline) / "config.cfg")


def _best_shipped(kind: str, language: str) -> str:
    """The name of a language's own weights of some kind, or else of those for all languages."""
    own = f"{kind}-{language}"
    return own if own in shipped_names() else f"{kind}-multilingual"


def pipeline_weights(language: str, *, fast: bool) -> str:
    """The name of the parser in a language's complete pipeline."""
    return _best_shipped("fast" if fast else "spelling", language)


def is_shipped(path: Path) -> bool:
    return path.is_relative_to(FOLDER)


def find_weights(weights: str, *, parser: str, language: str) -> Path:
    """``weights`` is ``auto``, a shipped name, a weights file, or a saved pipeline or component."""
    shipped = shipped_names()
    if weights == AUTO:
        owner = "spelling" if parser == "tagger" else parser
        if (name := _best_shipped(owner, language)) in shipped:
            return FOLDER / f"{name}{SUFFIX}"
        raise DepProbeError(
            f"No weights are shipped for {parser}: train it first, with "
            f"`depprobe train TREEBANK --parser {parser} -o MODEL_DIR`"
        )
    if weights in shipped:
        return FOLDER / f"{weights}{SUFFIX}"
    path = best_saved(Path(weights).expanduser())
    if parser == "segmenter" and has_segmenter(path):
        return path / "tokenizer"
    components = sorted(path.glob(f"*/{WEIGHTS_FILE}"))
    parsers = [file for file in components if file.parent.name != "tagger"] or components
    only_component = parsers if len(parsers) == 1 else []
    for file in (path, path / WEIGHTS_FILE, path / parser / WEIGHTS_FILE, *only_component):
        if file.is_file():
            return file
    raise DepProbeError(
        f"No weights at {weights!r}: give a saved pipeline, a weights file, "
        f"or one of {', '.join([AUTO, *shipped])}"
    )
