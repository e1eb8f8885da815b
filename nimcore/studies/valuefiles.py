"""Reading a file of values: an OEIS b-file or entry, CSV, JSON from `values`, or a plain list.

Its first lines tell its form. The rest is read in pieces, most of them in one step.
"""

import json
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.jobs import tell
from nimcore.base.sizes import size
from nimcore.base.text import quoted
from nimcore.base.textfiles import (
    File,
    Line,
    cells,
    column_name,
    delimiter_of,
    file_name,
    lines_of,
    text_pieces,
)
from nimcore.errors import BadInput
from nimcore.studies.listings import ABSENT, Listing, Part, packed
from nimcore.studies.transcripts import HEAP_NAME, VALUE_NAME, is_labelled, labelled_lists

# The form is told from at least this much text, comments aside.
_HEAD_CHARACTERS = 1 << 16
_MOST_NOTES = 5

_INDEX_NAME = re.compile("i|index")
_PLAIN_ROW = re.compile(r"[0-9]{1,18}(?:[ \t,;][0-9]{1,18})?")
# `5: 4`, `5 -> 4` or `G(5) = 4`.
_ASSIGNMENT = re.compile(r"(?:[a-zA-Z]{1,9}[(\[])?([0-9]+)[)\]]? *(?::=?|=|->) *([0-9]+)[,;]?")
# What R, NumPy and Mathematica print around a list.
_WRAPPING = re.compile(
    r"^(?:\[[0-9]+\] +(?=[0-9])|(?:array|c)(?=\())|(?:, *)?dtype=\w+\)$|\],$|\\$|(?<=[\]})])[;:]$"
)
_NUMBER_LIKE = re.compile(r"[-+\u2212]?[0-9][0-9.,]*(e[-+]?[0-9]+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([, '][0-9]{3})+(\.00?)?")
_ELLIPSES = ("", "...")

Row: TypeAlias = tuple[Line, list[str]]


class _Form(NamedTuple):
    """`cells` gives a line's values, or with `columns` its heap and value. A line of nothing but
    numbers has `width` of them."""

    cells: Callable[[Line], list[str]]
    delimiter: str
    columns: tuple[int, ...] = ()
    width: int = 2


def read_values(file: File) -> Listing:
    name, pieces = file_name(file), text_pieces(file)
    head = next(pieces)
    if re.match(r'\s*\{\s*"', head.text):
        listing = _from_json(head, pieces)
    elif re.search(r"(?m)^ *%S ", head.text):
        listing = _from_entry(head)
    else:
        lines = list(lines_of(head))
        while sum(len(line.text) for line in lines) < _HEAD_CHARACTERS and (
            more := next(pieces, None)
        ):
            lines += lines_of(more)
        listing = _from_lines(lines, pieces)
    if not listing:
        raise BadInput(f"{name} holds no values. Give lines of `heap value`, or a list of values.")
    return listing


def _from_lines(lines: list[Line], rest: Iterator[Line]) -> Listing:
    rows = [(line, _row(line)) for line in lines]
    is_data = [_is_data(row) and not is_labelled(line) for line, row in rows]
    first = is_data.index(True) if any(is_data) else len(lines)
    for at in reversed(range(first)):
        if first < len(lines) and not is_labelled(lines[at]) and (form := _by_header(lines[at])):
            return _read(form, lines[at + 1 :], rest)
    data = rows[first:]
    is_pairs = _is_pairs(data)
    if any(map(is_labelled, lines)) and not (is_pairs and data[1:]):
        start = min(first, next(at for at, line in enumerate(lines) if is_labelled(line)))
        return _from_labels(lines[start:], rest)
    is_counter = all(len(row) == 1 for _, row in data) and _counts(data)
    if first and is_counter and HEAP_NAME.fullmatch(column_name(lines[first - 1].text)):
        raise lines[first - 1].error("it names a column of heaps, and none of values. Add that.")
    for line in lines[:first][:_MOST_NOTES]:
        tell(line.error("taken as a title."))
    if not data:
        return Listing([])
    lines, delimiter = lines[first:], delimiter_of(lines[first].text)
    if _is_packed(data, is_pairs):
        tell(lines[0].error("each digit is taken as a value."))
        return _read(_Form(_row, " "), map(_spread, lines), map(_spread, rest))
    if is_pairs:
        return _read_pairs(data, rest)
    if len(wide := [(line, row) for line, row in data[:50] if row[2:]]) > 3 and _counts(wide):
        raise lines[0].error("which column has the values? Add a header with heap and value.")
    return _read(_Form(_row, delimiter), lines, rest)


def _from_labels(lines: list[Line], rest: Iterator[Line]) -> Listing:
    value_lines, heap_lines = labelled_lists(lines)
    if not value_lines:
        return Listing([])
    tell(value_lines[0].error("this list is taken as the values."))
    listing = _read(_Form(_row, delimiter_of(value_lines[0].text)), value_lines, rest)
    if not heap_lines:
        return listing
    heaps = packed([_number(line, cell) for line in heap_lines for cell in _row(line)])
    if len(heaps) != len(listing):
        raise heap_lines[0].error(f"it has {len(heaps):,} heaps, for {len(listing):,} values.")
    part = Part(heaps, np.concatenate([part.values for part in listing.parts]))
    return Listing.of_pairs(lines[0].file, [part], [[heap_lines[0].number] * len(heaps)])


def _read_pairs(rows: list[Row], rest: Iterator[Line]) -> Listing:
    """They may follow a line that counts them."""
    (top, count), lines = rows[0], [line for line, _ in rows]
    is_counted = len(count) == 1
    form = _Form(_pair, delimiter_of(lines[-1].text), (0, 1))
    listing = _read(form, lines[is_counted:], rest)
    if is_counted and _number(top, count[0]) not in (len(listing), listing.last):
        _pair(top)
    return listing


def _read(
    form: _Form, lines: Iterable[Line], rest: Iterable[Line], first: int | None = None
) -> Listing:
    """`lines` hold no comments, and the `rest` are pieces of text."""
    lines = list(lines)
    blocks = chain([_line_by_line(form, lines)], map(partial(_in_one_step, form), rest))
    if not form.columns:
        return Listing.of_values([columns[0] for columns, _ in blocks], first)
    parts, numbers = [], []
    for columns, line_numbers in blocks:
        parts.append(Part(*columns))
        numbers.append(line_numbers)
    return Listing.of_pairs(lines[0].file, parts, numbers)


def _in_one_step(form: _Form, piece: Line) -> tuple[list[Values], Sequence[int]]:
    """The piece's columns, and the line of each row. Only bare numbers take one step."""
    number = " *+[0-9]{1,18}+"
    gap = " " if form.delimiter == " " else f" *+{re.escape(form.delimiter)}"
    if form.columns:
        plain = rf"(?:{number}(?:{gap}{number}){{{form.width - 1}}} *+\r?\n)++"
    else:
        plain = rf"(?:{number}(?:(?:{gap})? *+\r?\n\s*+|{gap}))++ *+[0-9]{{0,18}}"
    if not re.fullmatch(plain, piece.text):
        return _line_by_line(form, lines_of(piece))
    numbers = np.fromstring(piece.text.replace(form.delimiter, " "), np.int64, sep=" ")
    columns = [packed(numbers[at :: form.width]) for at in form.columns] or [packed(numbers)]
    return columns, range(piece.number, piece.number + len(columns[0]))


def _line_by_line(form: _Form, lines: Iterable[Line]) -> tuple[list[Values], Sequence[int]]:
    rows = [(line, row) for line in lines if (row := form.cells(line))]
    if not form.columns:
        return [packed([_value(line, cell) for line, row in rows for cell in row])], ()
    pairs = [(_number(line, heap), _value(line, value)) for line, (heap, value) in rows]
    columns = [packed([pair[at] for pair in pairs]) for at in (0, 1)]
    return columns, array("I", [line.number for line, _ in rows])


def _row(line: Line) -> list[str]:
    if _PLAIN_ROW.fullmatch(line.text):
        return re.split("[ \t,;]", line.text)
    if assignment := _ASSIGNMENT.fullmatch(line.text.strip()):
        return list(assignment.groups())
    text = _WRAPPING.sub("", line.text.strip(" ")).strip(" []{}()")
    found = cells(line._replace(text=text), delimiter_of(text))
    found[-1:] = [cell.removesuffix("...").removesuffix(".") for cell in found[-1:]]
    # An empty cell between two others stays, to be refused.
    filled = [at for at, cell in enumerate(found) if cell not in _ELLIPSES]
    return found[filled[0] : filled[-1] + 1] if filled else []


def _pair(line: Line) -> list[str]:
    if len(row := _row(line)) != 2:
        raise line.error(f"{quoted(line.text)} is not a heap and a value. Mend the line.")
    return row


def _is_data(row: list[str]) -> bool:
    """A title may hold a number or start with one, but a row of values starts with nothing else."""
    numbers = [bool(_NUMBER_LIKE.fullmatch(cell)) for cell in row]
    is_code = bool(row) and re.fullmatch(r"[04]\.0*[1-9][0-9]*", row[0]) is not None
    starts_so = bool(row) and numbers[0] and not is_code
    return (starts_so and 2 * sum(numbers) >= len(row)) or numbers[-2:] == [True, True]


def _is_pairs(rows: list[Row]) -> bool:
    is_short_list = len(rows) == 1 and "," in rows[0][0].text
    pairs = [len(row) == 2 for _, row in rows]
    return (any(pairs[:1]) and not is_short_list) or 2 * sum(pairs) > len(rows) > 1


def _counts(rows: list[Row]) -> bool:
    """Whether the first column goes up in ones."""
    firsts = [row[0] for _, row in rows[:50] if row]
    if not firsts[1:] or not all(re.fullmatch("[0-9]{1,18}", cell) for cell in firsts):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(firsts))


def _is_packed(rows: list[Row], is_pairs: bool) -> bool:
    """Whether values stand side by side as digits, as books print them: 0011203110 3322405223."""
    groups = [cell for _, row in rows[:3] for cell in row][:4]
    if not all(re.fullmatch("[0-9]{3,}", group) for group in groups[:-1] or groups):
        return False
    is_padded = all(len(group.lstrip("0")) < 3 for group in groups) and len(groups[0]) < 8
    is_long = len(groups[0]) >= 5 and not is_pairs
    return (groups[0][0] == "0" or is_long) and not is_padded and not _counts(rows)


def _spread(text: Line) -> Line:
    return text._replace(
        text=re.sub("[0-9]+", lambda run: " ".join(run[0]), text.text.replace(",", " "))
    )


def _by_header(header: Line) -> _Form | None:
    """The form of the table, if `header` names the heap's column and the value's."""
    delimiter = delimiter_of(header.text)
    names = [column_name(cell) for cell in cells(header, delimiter)]
    heap, index, value = (
        [at for at, name in enumerate(names) if pattern.fullmatch(name)]
        for pattern in (HEAP_NAME, _INDEX_NAME, VALUE_NAME)
    )
    if len(value) != 1 or not (heap or index):
        return None
    heap_at, value_at, width = (heap or index)[0], value[0], len(names)

    def heap_and_value(line: Line) -> list[str]:
        if line.text == header.text:
            return []
        row = cells(line, delimiter if delimiter in line.text else delimiter_of(line.text))
        if len(row) <= max(heap_at, value_at) or any(row[width:]):
            raise line.error(f"it has {len(row)} cells, and the header {width}. Mend the row.")
        return [row[heap_at], row[value_at] or "null"]

    return _Form(heap_and_value, delimiter, (heap_at, value_at), width)


def _value(line: Line, cell: str) -> int:
    return ABSENT if cell == "null" else _number(line, cell)


def _number(line: Line, cell: str) -> int:
    if cell.isascii() and cell.isdigit() and len(cell) < 100:
        return int(cell)
    digits = re.sub("[, ']", "", cell) if _THOUSANDS.fullmatch(cell) else cell
    # Three zeros after a point may be thousands, so they are refused.
    digits = re.sub("[.,](0{1,2}|0{4,})$", "", digits.removeprefix("+"))
    try:
        return size(digits, "entry")
    except BadInput:
        raise line.error(f"{quoted(cell)} is no whole number of 0 or more. Mend it.") from None


def _from_entry(entry: Line) -> Listing:
    """The OEIS's own format: %S, %T and %U hold the terms, and %O the index of the first."""
    terms, offsets = list[Line](), list[Line]()
    for number, text in enumerate(entry.text.splitlines(), 1):
        if field := re.fullmatch(r" *%([STUO]) +(?:A[0-9]{6} +)?(.*)", text):
            line = Line(entry.file, number, field[2])
            (offsets if field[1] == "O" else terms).append(line)
    if offsets[1:]:
        raise offsets[1].error("a second entry has its offset here. Keep one entry.")
    first = _number(offsets[0], offsets[0].text.split(",")[0].strip()) if offsets else None
    return _read(_Form(_row, ","), terms, (), first)


def _from_json(head: Line, rest: Iterator[Line]) -> Listing:
    """The list of values is read like any other, and only what stands around it as JSON."""
    opening, around = re.match(r'(?s).*?"values"\s*:\s*\[(?!\s*\[)', head.text), []

    def inside(pieces: Iterator[Line]) -> Iterator[Line]:
        for piece in pieces:
            values, *after = piece.text.partition("]")
            yield piece._replace(text=values)
            if after[0]:
                around.extend([*after, next(pieces, head._replace(text="")).text])
                return

    if opening:
        start = Line(head.file, opening[0].count("\n") + 1, head.text[opening.end() :])
        listing = _read(_Form(_row, ","), (), inside(chain([start], rest)))
        with suppress(ValueError, RecursionError):
            first = size(json.loads(opening[0] + "".join(around)).get("from", 0))
            return listing and listing.starting(first)
    raise BadInput(f"{head.file} is not what `nimcore values --format json` writes.")
