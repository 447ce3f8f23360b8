"""The manual's examples run, its links lead somewhere, and its tables match the saved results."""

import re
import runpy
import tomllib

import pytest
from support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
#: Examples that need the reader's own files are fenced as `py`.
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_examples_run(code, monkeypatch, capsys):
    monkeypatch.chdir(REPOSITORY)
    exec(code, {})
    assert "assert" in code or " ROOT " in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_tables_are_those_of_the_saved_results(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    filled = runpy.run_path(str(REPOSITORY / "scripts" / "doc_tables.py"))["filled"]
    for page in PAGES:
        assert filled(page.read_text("utf-8")) == page.read_text("utf-8")


def test_the_architecture_shows_the_import_contracts_layers():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))
    picture = (REPOSITORY / "docs" / "architecture.md").read_text("utf-8").split("├")
    drawn = [" | ".join(re.findall(r"(?m)^│ (\w+)", box)) for box in picture]
    assert drawn == project["tool"]["importlinter"]["contracts"][0]["layers"]
