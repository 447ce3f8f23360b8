"""The official UD scorer and validator."""

import io

from udtools import udeval
from udtools.validator import Validator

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
