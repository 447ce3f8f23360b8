"""Lists of common words, for the languages that have no spaces between words."""

import jieba
import regex
import wordfreq
from opencc import OpenCC
from pythainlp.corpus import thai_words

#: More words make a pipeline slower to load.
_MOST = 60_000


def _chinese() -> list[str]:
    with jieba.get_dict_file() as file:
        rows = [line.decode().split() for line in file]
    rows.sort(key=lambda row: -int(row[1]))
    return [word for word, *_ in rows if 2 <= len(word) <= 4][:_MOST]


def _traditional(words: list[str]) -> list[str]:
    return OpenCC("s2tw").convert("\n".join(words)).split("\n")


def _japanese() -> list[str]:
    words = wordfreq.iter_wordlist("ja")
    return [w for w in words if regex.fullmatch(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]{2,8}", w)][
        :_MOST
    ]


def lexicon(code: str) -> list[str]:
    """Empty for most languages. Sorted, since it then compresses well."""
    lists = {
        "zh": lambda: (words := _chinese()) + _traditional(words),
        "yue": lambda: _traditional(_chinese()[: _MOST // 2]),
        "ja": _japanese,
        "th": lambda: [word for word in thai_words() if regex.fullmatch(r"\p{Thai}{2,12}", word)],
    }
    return sorted(set(lists[code]())) if code in lists else []
