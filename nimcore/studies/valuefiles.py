"""Reading a file of values: an OEIS b-file, CSV, JSON from `values`, or a plain list."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from nimcore.base.jobs import tell
from nimcore.base.sizes import size
from nimcore.base.text import quoted
from nimcore.base.textfiles import (
    File,
    Line,
    cells,
    column_name,
    content_lines,
    delimiter_of,
    file_name,
    read_text,
)
from nimcore.errors import BadInput

# Stands for a heap that is no position.
ABSENT = -1

_HEAP_COLUMN = re.compile(r"n|heaps?( size)?( \(?n\)?)?|size|piles?( size)?|total|position")
_INDEX_COLUMN = re.compile("i|index")
_VALUE_COLUMN = re.compile(r"(a|s?g) ?\(n\)|s?g|.*(value|grundy|nimber|outcome).*")
_PLAIN_ROW = re.compile(r"[0-9]{1,18}(?:[ \t,;][0-9]{1,18})?")
_NUMBER_LIKE = re.compile(r"[-+\u2212]?[0-9][0-9.,]*(e[-+]?[0-9]+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([, '][0-9]{3})+(\.00?)?")
_ELLIPSES = ("", "...")

Row: TypeAlias = tuple[Line, list[str]]


class Listing(NamedTuple):
    """`heaps` ascend. They are None if the file does not say where it starts."""

    heaps: Sequence[int] | None
    values: list[int]


def read_values(file: File) -> Listing:
    text = read_text(file)
    if text.lstrip().startswith('{"'):
        return _from_json(file, text)
    rows = [(line, _row(line)) for line in content_lines(file, text)]
    first = next((at for at, (_, row) in enumerate(rows) if _is_data(row)), None)
    if first is None:
        raise BadInput(
            f"{file_name(file)} holds no values. Give lines of `heap value`, or a list of values."
        )
    lines = [line for line, _ in rows]
    for at in reversed(range(first)):
        if columns := _named_columns(lines[at]):
            return _by_columns(lines[at + 1 :], lines[at], *columns)
    for line in lines[:first]:
        tell(line.error("taken as a title."))
    return _by_shape(rows[first:])


def _row(line: Line) -> list[str]:
    if _PLAIN_ROW.fullmatch(line.text):
        return re.split("[ \t,;]", line.text)
    text = line.text.strip(" []{}()")
    found = cells(line._replace(text=text), delimiter_of(text))
    found[-1:] = [cell.removesuffix("...").removesuffix(".") for cell in found[-1:]]
    # An empty cell between two others stays, to be refused.
    filled = [at for at, cell in enumerate(found) if cell not in _ELLIPSES]
    return found[filled[0] : filled[-1] + 1] if filled else []


def _is_data(row: list[str]) -> bool:
    """A title may hold a number or start with one, but a row of values starts with nothing else."""
    numbers = [bool(_NUMBER_LIKE.fullmatch(cell)) for cell in row]
    is_code = bool(row) and re.fullmatch(r"[04]\.0*[1-9][0-9]*", row[0]) is not None
    starts_so = bool(row) and numbers[0] and not is_code
    return (starts_so and 2 * sum(numbers) >= len(row)) or numbers[-2:] == [True, True]


def _named_columns(header: Line) -> tuple[int, int] | None:
    """The places of the heap and of the value, if the header names them."""
    names = [column_name(cell) for cell in cells(header, delimiter_of(header.text))]
    heap, index, value = (
        [at for at, name in enumerate(names) if pattern.fullmatch(name)]
        for pattern in (_HEAP_COLUMN, _INDEX_COLUMN, _VALUE_COLUMN)
    )
    if len(value) == 1 and (heap or index):
        return (heap or index)[0], value[0]
    return None


def _by_columns(lines: list[Line], header: Line, heap_at: int, value_at: int) -> Listing:
    delimiter, rows = delimiter_of(header.text), []
    width = len(cells(header, delimiter))
    for line in lines:
        if line.text == header.text:
            continue
        row = cells(line, delimiter if delimiter in line.text else delimiter_of(line.text))
        if len(row) <= max(heap_at, value_at) or any(row[width:]):
            raise line.error(f"it has {len(row)} cells, and the header {width}. Mend the row.")
        rows.append((line, [row[heap_at], row[value_at] or "null"]))
    return _indexed(rows)


def _by_shape(rows: list[Row]) -> Listing:
    pairs = sum(len(row) == 2 for _, row in rows)
    is_short_list = len(rows) == 1 and "," in rows[0][0].text
    if (len(rows[0][1]) == 2 and not is_short_list) or 2 * pairs > len(rows) > 1:
        for line, row in rows:
            if len(row) != 2:
                raise line.error(f"{quoted(line.text)} is not a heap and a value. Mend the line.")
        return _indexed(rows)
    firsts = [_number(line, row[0]) for line, row in rows[:50] if len(row) > 2]
    if len(firsts) > 3 and all(after == before + 1 for before, after in pairwise(firsts)):
        raise rows[0][0].error("which column has the values? Add a header with heap and value.")
    return Listing(None, [_value(line, cell) for line, row in rows for cell in row])


def _indexed(rows: list[Row]) -> Listing:
    found: dict[int, int] = {}
    for line, (heap_text, value_text) in rows:
        heap = _number(line, heap_text)
        if heap in found:
            raise line.error(
                f"heap {heap} is given twice. Lines of two numbers must be a heap, then its value."
            )
        found[heap] = _value(line, value_text)
    heaps = sorted(found)
    return Listing(heaps, [found[heap] for heap in heaps])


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


def _from_json(file: File, text: str) -> Listing:
    try:
        record = json.loads(text)
        first = size(record.get("from", 0))
        values = [ABSENT if value is None else size(value) for value in record["values"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        values = []
    if not values:
        raise BadInput(f"{file_name(file)} is not what `nimcore values --format json` writes.")
    return Listing(range(first, first + len(values)), values)
