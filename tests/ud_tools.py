"""The official UD scorer and validator."""

import io

from udtools import udeval
from udtools.validator import Validator


def official_scores(gold, predicted):
    scores = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, predicted)))
    return {name.lower(): 100 * scores[name].f1 for name in ("LAS", "UAS")}


def format_errors(path):
    report = io.StringIO()
    state = Validator(lang="ud", level=1, output=report).validate_files([str(path)])
    return "" if state.passed() else report.getvalue()
