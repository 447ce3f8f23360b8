"""The languages that complete pipelines are shipped for, by any of their names."""

import csv
import json
import re
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from ..system.errors import DepProbeError
from ..treebank.reader import language_of

_FOLDER = Path(__file__).parent
#: What the measuring script found for each language.
SCORES_FILE = _FOLDER / "scores.json"
#: Where spaces say too little of the words. The default segmenter reads the encoder for these,
#: and their fast pipelines have a segmenter of their own, which it taught.
HARD_TO_SEGMENT = ("am", "ar", "he", "ja", "th", "vi", "yue", "zh")
#: Countries' codes that are often typed for their languages'.
_COUNTRIES = {"cn": "zh", "cz": "cs", "dk": "da", "gr": "el", "jp": "ja", "kr": "ko", "ua": "uk"}
#: A code, and perhaps a script, a region and an encoding: zh_Hant_TW, es_419, pt_BR.UTF-8.
_TAG = re.compile(r"([a-z]{2,3})(?:_([a-z]{4}))?(?:_(?:[a-z]{2}|[0-9]{3}))?(?:\.utf_?8)?")


@dataclass(frozen=True)
class ShippedLanguage:
    code: str
    name: str
    #: Its scripts' codes, that of its treebank first, with spaces between them.
    scripts: str
    treebank: str
    release: str
    licence: str
    genre: str
    #: Other codes and names, with spaces between them.
    also: str
    #: What its entities were learnt from: its ``own`` data, or ``transfer``. Empty if it has none.
    entities: str

    @property
    def script(self) -> str:
        return self.scripts.split()[0]


@cache
def shipped_languages() -> dict[str, ShippedLanguage]:
    lines = (_FOLDER / "languages.tsv").read_text(encoding="utf-8").splitlines()
    return {row["code"]: ShippedLanguage(**row) for row in csv.DictReader(lines, delimiter="\t")}


def shipped_scores() -> dict[str, Any]:
    scores: dict[str, Any] = json.loads(SCORES_FILE.read_bytes())
    return scores


def described_languages() -> list[dict[str, Any]]:
    """Each language with its training words and its scores from raw text."""
    scores = shipped_scores()
    return [
        asdict(language)
        | {"training_words": scores["training_words"][language.treebank]}
        | scores["full"][language.treebank]
        | {"fast_las": scores["fast"][language.treebank]["las"]}
        for language in shipped_languages().values()
    ]


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]+", "_", name.strip().lower())


@cache
def _codes() -> dict[str, str]:
    return {
        _plain(name): language.code
        for language in shipped_languages().values()
        for name in (language.code, language.name, *language.also.split())
    }


def _code_and_script(name: str) -> tuple[str | None, str | None]:
    plain = _plain(name)
    if plain in _codes() or not (tag := _TAG.fullmatch(plain)):
        return _codes().get(plain), None
    script = tag[2] and tag[2].title()
    is_script = not script or any(script in x.scripts.split() for x in shipped_languages().values())
    return _codes().get(tag[1], tag[1]) if is_script or tag[1] not in _codes() else None, script


def is_shipped_language(name: str) -> bool:
    return _code_and_script(name)[0] in shipped_languages()


def shipped_code(name: str) -> str | None:
    """For a code of two or three letters, a name, or a tag such as ``pt_BR`` or ``zh-Hant``."""
    code, script = _code_and_script(name)
    language = shipped_languages().get(code or "")
    if language and script and script not in language.scripts.split():
        raise DepProbeError(
            f"No pipeline is shipped for {name!r}: that for {language.name} reads only the "
            f"script {language.script}. 'xx' gives a general one, which is far less accurate."
        )
    return code if language else None


def entity_source(code: str) -> str:
    """The general pipeline, which any other language gets, has entities too."""
    return shipped_languages()[code].entities if code in shipped_languages() else "transfer"


def is_right_to_left(code: str) -> bool:
    return code in shipped_languages() and shipped_languages()[code].script in ("Arab", "Hebr")


def language_of_file(path: str | Path) -> str | None:
    """UD's file names begin with a language and a treebank, which may say more: no_nynorsk."""
    language = language_of(path)
    own = _codes().get(_plain(Path(path).name.partition("-")[0]))
    return language and (own or _codes().get(language, language))


def suggestion(name: str) -> str:
    """A sentence to follow a message about an unknown language, or nothing."""
    plain = _plain(name)
    close = get_close_matches(plain, [each for each in _codes() if len(each) > 3], n=1, cutoff=0.75)
    code = _COUNTRIES.get(plain) or (_codes()[close[0]] if close and len(plain) > 3 else None)
    return f" Did you mean {code!r}, {shipped_languages()[code].name}?" if code else ""


def language_code(name: str) -> str:
    """A shipped language's code, or any other well-formed code as it is."""
    if code := shipped_code(name) or _code_and_script(name)[0]:
        return code
    raise DepProbeError(
        f"No language is named {name!r}.{suggestion(name)} `depprobe languages` lists those "
        "that have a pipeline; for any other, give its code of two or three letters."
    )
