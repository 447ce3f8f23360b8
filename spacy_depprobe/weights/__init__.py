"""The weights shipped with the package."""

from pathlib import Path

SUFFIX = ".safetensors"
#: A saved component's one file.
WEIGHTS_FILE = "weights" + SUFFIX
FOLDER = Path(__file__).parent


def shipped_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob(f"*{SUFFIX}"))


def best_shipped(kind: str, language: str) -> Path:
    """A language's own weights of some kind, or else those for all languages."""
    own = FOLDER / f"{kind}-{language}{SUFFIX}"
    return own if own.is_file() else FOLDER / f"{kind}-multilingual{SUFFIX}"
