"""Print the share of records of ten words or more that are given their own language.

The folder has a file CODE.txt.gz for each language, with a sentence on each line.
"""

import argparse
import random
from collections import Counter
from itertools import islice
from pathlib import Path

from spacy_depprobe.corpora.languages import known_languages
from spacy_depprobe.corpora.record_languages import SAMPLE_RECORDS, RecordLanguages
from spacy_depprobe.system.files import read_lines
from spacy_depprobe.weights.languages import shipped_code, shipped_languages

WORDS = 10
#: In these, so many characters count as a word.
UNSPACED = {"ja": 2, "th": 5, "yue": 2, "zh": 2}


def long_lines(file: Path, code: str, skip: int, count: int) -> list[str]:
    lines = (line for _, line in read_lines(file))
    if code in UNSPACED:
        long = (line for line in lines if len(line) >= WORDS * UNSPACED[code])
    else:
        long = (line for line in lines if len(line.split()) >= WORDS)
    return list(islice(long, skip, skip + count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--languages", nargs="+", help="default: all shipped that can be detected")
    parser.add_argument("--records", type=int, default=100, help="for each language")
    parser.add_argument("--skip", type=int, default=100, help="those that the rules were set on")
    args = parser.parse_args()
    known = set(shipped_languages()) & {shipped_code(code) for code in known_languages()}
    files = {file.name.split(".")[0]: file for file in sorted(args.folder.glob("*.txt.gz"))}
    records = [
        (code, text)
        for code in args.languages or sorted(known & set(files))
        for text in long_lines(files[code], code, args.skip, args.records)
    ]
    random.Random(0).shuffle(records)
    sample = [(text, "") for _, text in records[:SAMPLE_RECORDS]]
    languages = RecordLanguages.of_sample(sample, str(args.folder))
    totals = Counter(code for code, _ in records)
    right = Counter(code for code, text in records if languages.of(text) == code)
    for code in sorted(totals, key=lambda code: right[code] / totals[code]):
        if right[code] < totals[code]:
            print(f"{code}\t{right[code]} of {totals[code]}")
    share = right.total() / totals.total()
    print(f"{share:.1%} of {totals.total():,} records, in one file of {len(totals)} languages")


if __name__ == "__main__":
    main()
