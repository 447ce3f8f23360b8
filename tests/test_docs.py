"""The manual's examples give what it shows, its links work, and its tables are current."""

import re
import runpy
import shlex
import shutil
import tomllib
from typing import NamedTuple

import pytest
import spacy
from support import REPOSITORY, SAMPLE, TRAIN

from spacy_depprobe.cli import build_parser

PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CHANGELOG.md",
    *sorted(REPOSITORY.glob("docs/*.md")),
]
#: The components of spaCy's trained pipelines, which the tests do not install.
CORE_PIPELINES = {
    "en_core_web_sm": ["tagger", "parser", "attribute_ruler", "lemmatizer", "ner"],
    "de_core_news_sm": ["tagger", "morphologizer", "parser", "lemmatizer", "ner"],
}


class Fence(NamedTuple):
    place: str
    language: str
    code: str
    #: The `text` fence that comes straight after it.
    output: str | None


def fences(page):
    text = page.read_text("utf-8")
    pattern = r"(?ms)^ *```(\w*)\n(.*?)^ *```\n(?:\n```text\n(.*?)^```\n)?"
    for found in re.finditer(pattern, text):
        line = 1 + text.count("\n", 0, found.start())
        yield Fence(f"{page.name}:{line}", *found.groups())


FENCES = [fence for page in PAGES for fence in fences(page)]
#: heads/test_outside_parser.py installs the parser of extending.md, and runs the commands on it.
TRIED_HERE = [
    fence for fence in FENCES if not re.search("class DotParser|--parser dot", fence.code)
]
EXAMPLES = [fence for fence in TRIED_HERE if fence.language == "python"]
COMMANDS = [
    pytest.param(command, id=fence.place)
    for fence in TRIED_HERE
    if fence.language == "sh"
    for command in re.findall(
        r"(?m)(?:^|[&|] )depprobe ([^&|>\n]*)", fence.code.replace("\\\n", "")
    )
]


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory):
    """A clone's sample, and stand-ins for the reader's own treebank and spaCy pipelines."""
    folder = tmp_path_factory.mktemp("reader")
    shutil.copytree(SAMPLE, folder / "assets" / "sample")
    shutil.copy(TRAIN, folder / "train.conllu")
    for name, components in CORE_PIPELINES.items():
        nlp = spacy.blank(name[:2])
        for component in components:
            nlp.add_pipe("entity_ruler" if component == "ner" else "attribute_ruler", component)
        nlp.get_pipe("ner").add_patterns([{"label": "LOC", "pattern": "Berlin"}])
        nlp.to_disk(folder / name)
    return folder


def lines(text):
    return [line.rstrip() for line in text.strip().splitlines()]


@pytest.mark.filterwarnings("ignore:.W036")  # The stand-ins' components have no patterns.
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.place)
def test_an_example_gives_the_output_shown(example, readers_folder, tmp_path, monkeypatch, capsys):
    assert example.output or re.search(r"(?m)^ *assert ", example.code), "It shows no result."
    monkeypatch.chdir(shutil.copytree(readers_folder, tmp_path / "reader"))
    exec(compile(example.code, example.place, "exec"), {})
    assert lines(capsys.readouterr().out) == lines(example.output or "")


def test_no_example_escapes_under_another_name():
    known = ("python", "sh", "text", "toml", "ini", "json", "csv")
    assert [fence.place for fence in FENCES if fence.language not in known] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_arguments_that_exist(command):
    """The parser exits on any that it does not know."""
    assert callable(build_parser().parse_args(shlex.split(command, comments=True)).run)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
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
