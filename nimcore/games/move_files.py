"""Reading a set of moves from a file: a list, one column of a table, or an OEIS b-file."""

import re

from nimcore.base.jobs import tell
from nimcore.base.text import plain, quoted
from nimcore.base.textfiles import (
    Line,
    cells,
    column_name,
    content_lines,
    delimiter_of,
    file_name,
    read_text,
)
from nimcore.errors import BadInput
from nimcore.games.base import Game
from nimcore.games.families.large_sets import from_members
from nimcore.games.numbersets import MAX_MEMBER, NumberSet

_MOVE_COLUMN = re.compile(r"(move|member|take|amount|value)s?|a\(n\)|set")
_WORD = re.compile(r"[^\W\d_]{2}|^\W*[^\W\d_]\W*$")
_LABELLED = re.compile(r"[:=({\[] *[0-9]+ *[,; ] *[0-9]|^[^0-9]+[,;\t] *[0-9]+([,;\t]|$)")
_SUMMARY = re.compile("(grand |sub ?)?totals?|sum|mean|average|count")
_THOUSANDS = re.compile(r"[0-9]{1,3}(?:[, ][0-9]{3})+")
# A spreadsheet's 3.0. With three zeros it may be three thousand.
_DECIMALS = re.compile(r"(?<=[0-9])\.(?!000$)0+$")


def read_subtraction(file: str) -> Game:
    text = read_text(file)
    argument = None if file == "-" else f"sub:@{file}"
    if not re.search(r"[^0-9\r\n]|[0-9]{11}", text):  # the usual large file, read in one step
        members = list(map(int, text.split()))
        if members and min(members) > 0 and max(members) <= MAX_MEMBER:
            return from_members(members, argument=argument)
    members, runs = [], list[range]()
    for line, row in _rows(list(content_lines(file, text))):
        for cell in ["{" + ",".join(row) + "}"] if "..." in row else row:
            if cell.isascii() and cell.isdigit() and len(cell) < 10 and cell[0] != "0":
                members.append(int(cell))
                continue
            try:
                runs += _runs(cell)
            except BadInput as error:
                raise line.error(error) from None
    if not members and not runs:
        raise BadInput(f"{file_name(file)} lists no moves. Put a number on each line.")
    return from_members(members, runs, argument)


def _rows(lines: list[Line]) -> list[tuple[Line, list[str]]]:
    """The cells of each line that hold moves."""
    start = next((at for at, line in enumerate(lines) if not _is_heading(line)), len(lines))
    for at, header in enumerate(lines[:start]):
        if (column := _column(header, lines[-1])) is not None:
            for line in lines[:at]:
                tell(line.error("taken as a title."))
            body = (line for line in lines[at + 1 :] if line.text != header.text)
            return [(line, _cell(line, header, column)) for line in body]
    headings, lines = lines[:start], lines[start:]
    rows = [(line, _parts(line)) for line in lines]
    _check_thousands(rows)
    if _is_numbered([row for _, row in rows]):
        tell(lines[0].error("the first column counts the lines, so the second has the moves."))
        return [(line, row[1:]) for line, row in rows]
    if headings and rows and len(rows[0][1]) > 1 and len(_parts(headings[-1])) == len(rows[0][1]):
        raise headings[-1].error("no column is called `move`. Give that name to one of them.")
    if len(rows) > 1 and all(len(row) == 2 for _, row in rows):
        raise lines[0].error("which of the two columns has the moves? Call it `move` in a header.")
    for line in headings:
        tell(line.error("taken as a title."))
    return rows


def _is_heading(line: Line) -> bool:
    """It starts with a word, and does not go on to list moves, as `S = {1, 2}` does."""
    first = next(iter(_parts(line)), "")
    return bool(_WORD.search(first)) and not first[0].isdigit() and not _LABELLED.search(line.text)


def _column(header: Line, last: Line) -> int | None:
    names = [column_name(cell) for cell in cells(header, delimiter_of(header.text))]
    found = [at for at, name in enumerate(names) if _MOVE_COLUMN.fullmatch(name)]
    is_title = delimiter_of(header.text) == " " and len(names) != len(cells(last, " "))
    return found[0] if len(found) == 1 and len(names) > 1 and not is_title else None


def _cell(line: Line, header: Line, column: int) -> list[str]:
    delimiter = delimiter_of(header.text)
    row, width = cells(line, delimiter), len(cells(header, delimiter))
    if any(row[width:]):
        raise line.error(f"it has more cells than the header on line {header.number}.")
    if len(row) <= column or not row[column]:
        raise line.error("the cell for the move is empty. Fill it, or delete the row.")
    if _SUMMARY.fullmatch(column_name(row[0])):
        raise line.error(f"{quoted(row[0])} looks like a summary, not a move. Delete the row.")
    return [row[column]]


def _parts(line: Line) -> list[str]:
    text = re.sub(r" *(-|\.\.) *", r"\1", line.text).strip("{}[]() ")
    found = cells(line._replace(text=text), delimiter_of(text))
    if '"' in text:
        return list(filter(None, found))
    return [part for cell in found for part in cell.split()]


def _check_thousands(rows: list[tuple[Line, list[str]]]) -> None:
    """In a column, 1,234 is one number; in a list it is two."""
    several = [line for line, row in rows if len(row) > 1]
    is_list = all(len(row) > 1 and min(map(len, row)) > 2 for _, row in rows[1:-1])
    if len(rows) > 1 and several and not (is_list and len(rows[0][1]) > 2):
        marked = [line for line in several if _THOUSANDS.fullmatch(line.text.strip())]
        if len(marked) == len(several):
            raise marked[0].error(_marked(marked[0].text))


def _marked(text: str) -> str:
    return (
        f"{quoted(text)} may be one number or several. "
        "Put one move on each line, with no mark for its thousands."
    )


def _is_numbered(rows: list[list[str]]) -> bool:
    """As in a b-file. Two rows, such as `1 2` and `2 5`, would be a guess."""
    if (
        len(rows) < 3
        or any(len(row) != 2 for row in rows)
        or not re.fullmatch("[0-9]{1,9}", rows[0][0])
    ):
        return False
    return all(row[0] == str(number) for number, row in enumerate(rows, int(rows[0][0])))


def _runs(cell: str) -> list[range]:
    if _THOUSANDS.fullmatch(cell):
        raise BadInput(_marked(cell))
    return list(NumberSet.parse(_DECIMALS.sub("", plain(cell))).runs)
