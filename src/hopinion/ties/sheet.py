"""Text in rows and columns, as people and programs save it."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hopinion.errors import InputError
from hopinion.runs import memory

if TYPE_CHECKING:
    import pandas as pd

_HEAD = 200  # the rows from which the layout is judged
_BYTES_PER_BYTE = 16  # the memory that reading takes, for each byte of text
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?", re.ASCII)


def read_bytes(path: Path) -> bytes:
    """The content of a file, unpacked if its name ends in .gz."""
    try:
        memory.require(_BYTES_PER_BYTE * path.stat().st_size, f"reading {path.name}")
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(memory.available() // _BYTES_PER_BYTE + 2**23)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {str(path)!r}: {cause}") from None
    memory.require(_BYTES_PER_BYTE * len(content), f"reading {path.name}")
    return content


def read_text(path: Path) -> str:
    """The text of a file, with plain line ends and spaces, and composed accents."""
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text; save it as UTF-8, or as 'CSV UTF-8'")
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def is_number(text: str) -> bool:
    """Whether the text is a number, perhaps with a decimal comma."""
    return bool(_NUMBER.fullmatch(text) or _DECIMAL_COMMA.fullmatch(text))


def is_total(label: str) -> bool:
    """Whether it is the label of a row with which a spreadsheet sums up."""
    return bool(re.fullmatch(r"(?i)((grand |sub)?totals?|sum|mean|average|count):?", label))


def numbers(texts: Sequence[str], origin: str) -> list[float | None]:
    """The number that each of a column's texts stands for, or None."""
    commas = [text for text in texts if _DECIMAL_COMMA.fullmatch(text)]
    if commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) for text in commas):
        raise InputError(
            f"{origin}: the comma in {commas[0]} may mark decimals or thousands; leave it out or use a point"
        )
    return [float(text.replace(",", ".")) if is_number(text) else None for text in texts]


class Row(NamedTuple):
    """The fields of one line, without empty ones at the end."""

    line: int
    end: int  # the place in the text after it
    fields: list[str]


class Sheet:
    """A file's rows, without comments and empty rows."""

    def __init__(self, text: str, origin: str) -> None:
        self.origin = origin
        self.hashed: list[str] = []  # comments that could be rows which begin with a hashtag
        self.text = re.sub(r"%[^\n]*", self._uncomment, re.sub(r"#[^\n]*", self._uncomment, text))
        self.text = re.sub(r"\Asep=.\n", "\n", self.text)  # Excel's hint
        lines = (found[0] for found in re.finditer(r"[^\n]+", self.text) if found[0].strip(' \t,;|"'))
        self.separator = _separator(list(islice(lines, _HEAD)))
        self.head = list(islice(self.rows(), _HEAD))
        widths = Counter(len(row.fields) for row in reversed(self.head))
        self.width = widths.most_common(1)[0][0] if widths else 0

    def _uncomment(self, found: re.Match[str]) -> str:
        """Nothing in place of a comment. A # that is part of a name stays."""
        rest, text = found[0], found.string
        before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        if not before.strip():
            if re.match(r"#\w", rest):
                self.hashed.append(rest)
            return ""
        apart = before[-1] in " \t" and (rest[1:2] in " \t" or before.rstrip()[-1].isdigit())
        return "" if rest[0] == "#" and apart and before.count('"') % 2 == 0 else rest

    def rows(self, after: Row | None = None) -> Iterator[Row]:
        """The rows, one by one."""
        line, start = (after.line, after.end) if after else (0, 0)
        for found in re.compile(r"[^\n]*\n?").finditer(self.text, start):
            line += 1
            if fields := _split(found[0], self.separator):
                yield Row(line, found.end(), fields)

    def line_of(self, row: int, after: Row | None) -> int:
        """The line on which a row of `columns` stands."""
        return next(islice(self.rows(after), row, None), self.head[-1]).line

    def mentions(self, label: str, after: Row, columns: Sequence[int] = (0, 1)) -> bool:
        """Whether a later line, other than a copy of this one, has this label in one of the columns."""
        word, edge = re.escape(label), rf'\s"{self.separator}'
        pattern = re.compile(rf"{word}(?<![^{edge}]{word})(?![^{edge}])[^\n]*")
        for found in pattern.finditer(self.text, after.end):
            fields = _split(
                self.text[self.text.rfind("\n", 0, found.start()) + 1 : found.end()], self.separator
            )
            if fields != after.fields and any(fields[place : place + 1] == [label] for place in columns):
                return True
        return False

    def columns(self, after: Row | None, width: int, kinds: dict[int, Any] | None = None) -> "pd.DataFrame":
        """All rows after this one, as text. Raises ValueError if a column is not of the kind asked for."""
        import pandas as pd

        line, start = (after.line, after.end) if after else (0, 0)
        room = max(width, *(len(text) for text in _raw_fields(self.text, start, self.separator))) + 1
        if room * self.text.count("\n") > 10**6 + 10 * len(self.text):  # pandas would fill up every row
            raise InputError(f"{self.origin}: a line has {room - 1:,} fields, but most have far fewer")
        try:
            table = pd.read_csv(
                io.BytesIO(self.text[start:].encode()),
                sep=r"\s+" if self.separator == " " else self.separator,
                names=range(room),
                dtype=dict.fromkeys(range(room), object) | (kinds or {}),
                na_filter=False,
                skipinitialspace=True,
                low_memory=bool(kinds),
            )
        except pd.errors.ParserError as error:
            if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
                raise self._too_wide(line + int(found[1]), width) from None
            raise InputError(f"{self.origin}: a quotation mark is never closed") from None
        if not kinds:
            doubtful = table[table[0].to_numpy() == ""]
            table = table.drop(doubtful.index[(doubtful.map(str.strip) == "").all(axis=1)])
        for spare in range(width, room):
            for row in (table.pop(spare).to_numpy() != "").nonzero()[0][:1]:
                raise self._too_wide(self.line_of(row, after), width)
        return table

    def _too_wide(self, line: int, width: int) -> InputError:
        inside = "space" if self.separator == " " else repr(self.separator)
        return InputError(
            f"{self.origin}: line {line} has more than {width} fields; a name with a {inside} needs quotes"
        )


def _raw_fields(text: str, start: int, separator: str) -> Iterator[list[str]]:
    """The first lines with all their fields: pandas would take any surplus there for an index."""
    for found in islice(re.compile(r"[^\n]+|\Z").finditer(text, start), _HEAD):
        yield found[0].split(None if separator == " " else separator)


def _split(line: str, separator: str) -> list[str]:
    line = line.rstrip("\n")[: csv.field_size_limit()]
    if separator == " ":
        line = line.replace("\t", " ").strip()
    fields = [field.strip() for field in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _separator(lines: list[str]) -> str:
    """The first of tab, semicolon, comma and bar that divides at least half of the lines; else blanks."""
    if all(len(words := line.split()) > 1 and all(map(_NUMBER.fullmatch, words[:2])) for line in lines):
        return " "
    for separator in "\t;,|":
        divided = sum(len(_split(line, separator)) > 1 for line in lines)
        if divided and 2 * divided >= len(lines) - 3 * (len(_split(lines[-1], separator)) > 1):
            return separator
    return " "
