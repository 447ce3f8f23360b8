"""The official UD scorer and validator."""

import io
import re
from dataclasses import replace

from udtools import udeval
from udtools.validator import Validator

from spacy_depprobe.treebank.writer import as_conllu

ALL_SCORES = [
    "Tokens",
    "Sentences",
    "Words",
    "UPOS",
    "XPOS",
    "UFeats",
    "Lemmas",
    "UAS",
    "LAS",
    "CLAS",
    "MLAS",
    "BLEX",
]


def official_scores(gold, predicted, names=("LAS", "UAS")):
    scores = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, predicted)))
    return {name.lower(): 100 * scores[name].f1 for name in names}


def format_errors(path, level=1):
    report = io.StringIO()
    state = Validator(lang="ud", level=level, output=report).validate_files([str(path)])
    return "" if state.passed() else report.getvalue()


def rejected(sentences):
    """The validator's errors up to level 3, for each sentence that has any, by its place."""
    text = ""
    for place, sentence in enumerate(sentences):
        written = "".join(t.form + " " * t.space_after for t in sentence.tokens()).strip()
        lines = [each for each in sentence.other_lines if not each[1].startswith("#")]
        text += f"# sent_id = {place}\n# text = {written}\n"
        text += as_conllu(replace(sentence, other_lines=tuple(lines)))
    report, found = io.StringIO(), {}
    validator = Validator(lang="ud", level=3, output=report)
    validator.validate_file_handle(io.StringIO(text))
    for place, name in re.findall(r"Sent (\d+).*?\[L\d (?!WARNING)\w+ (\S+)\]", report.getvalue()):
        found.setdefault(int(place), set()).add(name)
    return found
