"""CoNLL-U to ``.spacy``: a Doc for each sentence, a token for each syntactic word."""

from collections.abc import Sequence
from pathlib import Path

from spacy.tokens import DocBin
from spacy.vocab import Vocab

from ..system.files import source_name
from ..system.outputs import Output
from ..treebank import Sentence, find_treebanks, read_conllu
from ..treebank.reader import require_text
from .corpus import annotated_doc


def _write(sentences: Sequence[Sentence], output: Output) -> Path:
    vocab = Vocab()
    docs = DocBin(docs=(annotated_doc(vocab, sentence) for sentence in sentences))
    with output.writing() as partial:
        partial.write_bytes(docs.to_bytes())
    return output.path


def convert_file(source: str | Path, output: str | Path | None = None) -> Path:
    """``output`` is a ``.spacy`` file, or a folder for one named after ``source``."""
    path = Path(output or Path(source).parent)
    if path.suffix != ".spacy" and not path.is_file():
        path /= Path(source_name(source)).with_suffix(".spacy").name
    target = Output(path, [source]).check()
    sentences = list(read_conllu(source))
    require_text((sentence.words for sentence in sentences), source_name(source))
    return _write(sentences, target)


def convert_treebanks(root: str | Path, output: str | Path) -> list[Path]:
    """``output/NAME/SPLIT.spacy``, with dev data held out where a treebank lacks a split."""
    written, treebanks = [], find_treebanks(root)
    targets = {
        (each, name): Output(Path(output, each.name, f"{name}.spacy"), each.files).check()
        for each in treebanks
        for name in ("train", "dev", "test")
    }
    for treebank in treebanks:
        splits = {"test": treebank.read_lines("test")}
        if treebank.is_source:
            splits["train"], splits["dev"] = treebank.split_for_training(treebank.read_lines)
        written += [_write(s, targets[treebank, name]) for name, s in sorted(splits.items()) if s]
    return written
