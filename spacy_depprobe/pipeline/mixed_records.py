"""Records in any languages as Docs, each from its own language's pipeline."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from ..corpora.record_languages import SAMPLE_RECORDS, RecordLanguages
from ..corpora.records import whole_characters
from ..corpora.workers import kept_open
from ..system.errors import DepProbeError

TextOrRecord = str | Mapping[str, Any]


class ParsedRecord(NamedTuple):
    record: Any
    lang: str
    doc: Doc


def _string(record: TextOrRecord, field: str, number: int) -> str:
    value: object = record
    if isinstance(record, Mapping):
        if field not in record:
            raise DepProbeError(f"Record {number} has no field {field!r}, only {list(record)[:20]}")
        value = record[field]
    if value is None or (isinstance(value, float) and value != value):  # pandas has NaN for none.
        return ""
    if not isinstance(value, str):
        raise DepProbeError(f"Record {number} has {value!r:.40} for {field!r}, not a string")
    return whole_characters(value)


def parse_mixed(
    records: Iterable[TextOrRecord],
    open_language: Callable[[str], Language],
    *,
    field: str,
    lang_field: str | None,
    batch_size: int,
) -> Iterator[ParsedRecord]:
    if isinstance(records, str | Mapping) or hasattr(records, "columns"):
        raise DepProbeError('Give a list of texts or records, such as frame.to_dict("records")')
    if batch_size < 1:
        raise DepProbeError(f"batch_size must be 1 or more, not {batch_size}")

    def named(record: TextOrRecord, number: int) -> str:
        has_one = isinstance(record, Mapping) and lang_field in record
        return _string(record, str(lang_field), number) if has_one else ""

    rows = ((each, _string(each, field, n), named(each, n)) for n, each in enumerate(records))
    if not (first := list(islice(rows, SAMPLE_RECORDS))):
        return
    if lang_field and not any(isinstance(r, Mapping) and lang_field in r for r, _, _ in first):
        raise DepProbeError(f"The records have no field {lang_field!r}")
    languages = RecordLanguages.of_sample([row[1:] for row in first], "the input")
    kept: dict[Any, Language] = {}
    for batch in minibatch(chain(first, rows), batch_size):
        codes = [languages.of(text, name) for _, text, name in batch]
        docs = {}
        for code in sorted(set(codes), key=lambda code: (code not in kept, code)):
            texts = [text for (_, text, _), own in zip(batch, codes, strict=True) if own == code]
            docs[code] = iter(list(kept_open(kept, code, open_language).pipe(texts)))
        for (record, _, _), code in zip(batch, codes, strict=True):
            yield ParsedRecord(record, code, next(docs[code]))
