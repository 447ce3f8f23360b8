"""The page of ``depprobe check``: each likely error, in the given tree and in the parser's."""

from collections.abc import Sequence
from importlib.resources import files

import jinja2

from ..annotation import Suspect
from ..treebank.sentence import Sentence
from .arcs import draw_tree


def _describe(sentence: Sentence, head: int, label: str) -> str:
    if head <= 0:
        return label
    return f"{label} of {head} {sentence.words[head - 1]}"


def suspect_record(suspect: Suspect) -> dict[str, object]:
    """A suspect as JSON. A missing head is None."""
    sentence, word = suspect.sentence, suspect.word
    assert sentence.origin is not None
    record: dict[str, object] = {
        "file": sentence.origin.source,
        "line": sentence.origin.lines[word - 1],
        "sent_id": sentence.comments.get("sent_id"),
        "id": word,
        "form": sentence.words[word - 1],
        "score": round(suspect.score, 2),
    }
    for side, (head, label) in {"given": suspect.given, "suggested": suspect.suggested}.items():
        record[side] = _describe(sentence, head, label)
        record |= {f"{side}_head": head if head >= 0 else None, f"{side}_label": label}
    return record


def suspects_page(suspects: Sequence[Suspect]) -> str:
    entries = (
        {
            **suspect_record(suspect),
            "trees": {
                title: draw_tree(each.words, each.tree.heads, each.tree.labels, [suspect.word])
                for title, each in (("Given", suspect.sentence), ("Suggested", suspect.parse))
            },
        }
        for suspect in suspects
    )
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((files(__package__) / "suspects.html").read_text("utf-8"))
    return template.render(entries=entries)
