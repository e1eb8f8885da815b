"""Rows of results as aligned text, JSON, CSV, Markdown or LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from types import NoneType
from typing import Any, TypeAlias

from nimcore.render.records import to_json

Record: TypeAlias = Mapping[str, Any]
# Some rows of a table, after the names of their columns.
Page: TypeAlias = tuple[Sequence[str], Sequence[Record]]

# What TeX would obey, join or print as another sign. A row may not start with [ or *.
_TEX_SIGNS = {sign: f"\\{sign}" for sign in "&%#_{}"} | {sign: f"{{{sign}}}" for sign in "[*-`"}
_TEX_SIGNS |= {sign: f"\\texttt{{\\char{ord(sign)}}}" for sign in '\\^~$<>|"'}
_LONGEST_TEX_CELL = 200
# A longer cell pushes its own row aside, and no other.
_WIDEST_COLUMN = 60


def rows_text(form: str, columns: Sequence[str], rows: Sequence[Record]) -> str:
    """JSON has every key. The other forms have `columns`."""
    return latex(columns, rows) if form == "latex" else "".join(pages_text(form, [(columns, rows)]))


def pages_text(form: str, pages: Iterable[Page]) -> Iterator[str]:
    """As `rows_text`, a page at a time, for any form but LaTeX.

    A column of text widens where a page needs it. A page with other columns starts a new table.
    """
    if form == "json":
        before = "["
        for _, rows in pages:
            if rows:
                yield before + ",\n ".join(map(to_json, rows))
                before = ",\n "
        yield "[]\n" if before == "[" else "]\n"
        return
    last: Sequence[str] | None = None
    widths: dict[str, int] = {}
    for columns, rows in pages:
        has_head = columns != last
        gap, last = "\n" * (has_head and last is not None), columns
        if form == "text":
            yield gap + "".join(
                line + "\n" for line in _lines(columns, rows, widths)[not has_head :]
            )
        else:
            yield gap + {"csv": csv_text, "markdown": markdown}[form](columns, rows, has_head)


def filled(columns: Sequence[str], rows: Sequence[Record], always: Sequence[str]) -> list[str]:
    """The columns that are worth reading."""
    return [
        column
        for column in columns
        if column in always or any(row[column] is not None for row in rows)
    ]


def csv_text(columns: Sequence[str], rows: Iterable[Record], has_head: bool = True) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([columns] * has_head)
    writer.writerows(zip(*_by_column(columns, list(rows), _no_formula), strict=True))
    return text.getvalue()


def aligned(columns: Sequence[str], rows: Sequence[Record]) -> str:
    """Numbers stand at the right of their columns."""
    return "\n".join(_lines(columns, rows, {}))


def _lines(columns: Sequence[str], rows: Sequence[Record], widths: dict[str, int]) -> list[str]:
    """The head and the rows. `widths` grow to fit them."""
    cells, fields = _by_column(columns, rows, lambda value: cell(value, "-")), []
    for column, texts in zip(columns, cells, strict=True):
        lengths = (length for length in set(map(len, texts)) if length <= _WIDEST_COLUMN)
        widths[column] = max(widths.get(column, 0), len(column), *lengths)
        fields.append(f"%{'' if _is_numeric(column, rows) else '-'}{widths[column]}s")
    layout = "  ".join(fields)
    return [(layout % line).rstrip() for line in (tuple(columns), *zip(*cells, strict=True))]


def markdown(columns: Sequence[str], rows: Sequence[Record], has_head: bool = True) -> str:
    rules = ["---:" if _is_numeric(column, rows) else "---" for column in columns]
    body = zip(*_by_column(columns, rows, lambda value: _escaped(cell(value, ""))), strict=True)
    return "".join(f"| {' | '.join(line)} |\n" for line in (*[columns, rules] * has_head, *body))


def _by_column(
    columns: Sequence[str], rows: Sequence[Record], write: Callable[[Any], str]
) -> list[list[str]]:
    """Each column's cells. Most columns have few values, and each of those is written once."""
    written = []
    for column in columns:
        values = list(map(itemgetter(column), rows))
        kinds = set(map(type, values)) - {NoneType}
        if kinds <= {int} or kinds == {bool}:
            texts = {value: write(value) for value in set(values)}
            written.append(list(map(texts.__getitem__, values)))
        else:
            written.append(list(map(write, values)))
    return written


def latex(columns: Sequence[str], rows: Sequence[Record]) -> str:
    """A whole document, on paper as wide as the table. Its `longtable` may go into a paper."""
    lines = [[column.replace("_", " ") for column in columns]]
    lines += [[_for_tex(cell(row[column], "")) for column in columns] for row in rows]
    millimetres = 30 + sum(5 + 2 * max(map(len, column)) for column in zip(*lines, strict=True))
    signs = str.maketrans(_TEX_SIGNS)
    head, *body = (" & ".join(text.translate(signs) for text in line) + r" \\" for line in lines)
    sides = "".join("r" if _is_numeric(column, rows) else "l" for column in columns)
    document = [
        r"\documentclass{article}",
        rf"\usepackage[paperwidth={max(millimetres, 210)}mm,margin=15mm]{{geometry}}",
        r"\usepackage{longtable}",
        r"\begin{document}",
        rf"\begin{{longtable}}{{{sides}}}",
        rf"\hline {head} \hline \endhead",
        *body,
        r"\hline",
        r"\end{longtable}",
        r"\end{document}",
    ]
    return "\n".join(document) + "\n"


def cell(value: Any, missing: str) -> str:
    if value is None:
        return missing
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _is_numeric(column: str, rows: Sequence[Record]) -> bool:
    return any(type(row[column]) is int for row in rows)


def _no_formula(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    is_risky = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
    return "'" * is_risky + cell(value, "")


def _for_tex(text: str) -> str:
    """TeX stops at a character that its fonts lack, and at a box some metres wide."""
    text = re.sub("[^ -~]", lambda sign: ascii(sign[0])[1:-1], " ".join(text.split()))
    return text[:_LONGEST_TEX_CELL] + "..." * (len(text) > _LONGEST_TEX_CELL)


def _escaped(text: str) -> str:
    return re.sub(r"([][\\`*_<>|&~$])", r"\\\1", " ".join(text.split()))
