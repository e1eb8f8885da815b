"""Rows of results as aligned text, JSON, CSV, Markdown or LaTeX."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from operator import call
from typing import Any, TypeAlias

from nimcore.render.records import to_json

Record: TypeAlias = Mapping[str, Any]

# What TeX would obey, join or print as another sign. A row may not start with [ or *.
_TEX_SIGNS = {sign: f"\\{sign}" for sign in "&%#_{}"} | {sign: f"{{{sign}}}" for sign in "[*-`"}
_TEX_SIGNS |= {sign: f"\\texttt{{\\char{ord(sign)}}}" for sign in '\\^~$<>|"'}
_LONGEST_TEX_CELL = 200


def rows_text(form: str, columns: Sequence[str], rows: Sequence[Record]) -> str:
    """JSON has every key. The other forms have `columns`."""
    if form == "json":
        return "[" + ",\n ".join(map(to_json, rows)) + "]\n"
    if form == "text":
        return aligned(columns, rows) + "\n"
    return {"csv": csv_text, "markdown": markdown, "latex": latex}[form](columns, rows)


def filled(columns: Sequence[str], rows: Sequence[Record], always: Sequence[str]) -> list[str]:
    """The columns that are worth reading."""
    return [
        column
        for column in columns
        if column in always or any(row[column] is not None for row in rows)
    ]


def csv_text(columns: Sequence[str], rows: Iterable[Record]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_no_formula(row[column]) for column in columns] for row in rows)
    return text.getvalue()


def aligned(columns: Sequence[str], rows: Sequence[Record]) -> str:
    """Numbers stand at the right of their columns."""
    lines = [list(columns), *([cell(row[column], "-") for column in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pads = [str.rjust if _is_numeric(column, rows) else str.ljust for column in columns]
    return "\n".join("  ".join(map(call, pads, line, widths)).rstrip() for line in lines)


def markdown(columns: Sequence[str], rows: Sequence[Record]) -> str:
    rules = ["---:" if _is_numeric(column, rows) else "---" for column in columns]
    body = ([_escaped(cell(row[column], "")) for column in columns] for row in rows)
    return "".join(f"| {' | '.join(line)} |\n" for line in (columns, rules, *body))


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
