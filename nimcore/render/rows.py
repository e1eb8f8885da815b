"""Rows of results as aligned text, JSON, CSV, Markdown or LaTeX."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from nimcore.base.columns import Listing, Record, by_column, cell, is_numeric, text_lines
from nimcore.render.records import to_json
from nimcore.render.report import report_page

# Some rows of a table, after the names of their columns.
Page: TypeAlias = tuple[Sequence[str], Sequence[Record]]

# These signs are escaped, since TeX would obey, join or change them. No row may start with [ or *.
_TEX_SIGNS = {sign: f"\\{sign}" for sign in "&%#_{}"} | {sign: f"{{{sign}}}" for sign in "[*-`"}
_TEX_SIGNS |= {sign: f"\\texttt{{\\char{ord(sign)}}}" for sign in '\\^~$<>|"'}
_LONGEST_TEX_CELL = 200


def listing_text(rows: Listing[Any], form: str, plots: Iterable[str] = ()) -> str:
    """JSON and CSV have every column. The forms for reading leave out some empty ones."""
    page: Page = (rows.columns(), rows.records()) if form in ("json", "csv") else rows.for_reading()
    if form == "html":
        return report_page(rows.title.lower(), *page, rows.summary(), rows.note, list(plots))
    return latex(*page) if form == "latex" else "".join(pages_text(form, [page]))


def pages_text(form: str, pages: Iterable[Page]) -> Iterator[str]:
    """The text of some rows, a page at a time, in any form but LaTeX.

    JSON has every key of a row, and the other forms have the page's columns. A column of text
    widens where a page needs it. A page with other columns starts a new table.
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
        gap, last = "\n" if has_head and last is not None else "", columns
        if form == "text":
            lines = text_lines(columns, rows, widths)[not has_head :]
            yield gap + "".join(line + "\n" for line in lines)
        else:
            yield gap + {"csv": csv_text, "markdown": markdown}[form](columns, rows, has_head)


def csv_text(columns: Sequence[str], rows: Iterable[Record], has_head: bool = True) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if has_head:
        writer.writerow(columns)
    writer.writerows(zip(*by_column(columns, list(rows), _no_formula), strict=True))
    return text.getvalue()


def markdown(columns: Sequence[str], rows: Sequence[Record], has_head: bool = True) -> str:
    rules = ["---:" if is_numeric(column, rows) else "---" for column in columns]
    body = zip(*by_column(columns, rows, lambda value: _escaped(cell(value, ""))), strict=True)
    lines = [columns, rules, *body] if has_head else body
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def latex(columns: Sequence[str], rows: Sequence[Record]) -> str:
    """A whole document, on paper as wide as the table. Its `longtable` may go into a paper."""
    lines = [[column.replace("_", " ") for column in columns]]
    lines += [[_for_tex(cell(row[column], "")) for column in columns] for row in rows]
    millimetres = 30 + sum(5 + 2 * max(map(len, column)) for column in zip(*lines, strict=True))
    signs = str.maketrans(_TEX_SIGNS)
    head, *body = (" & ".join(text.translate(signs) for text in line) + r" \\" for line in lines)
    sides = "".join("r" if is_numeric(column, rows) else "l" for column in columns)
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


def _no_formula(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    is_risky = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
    return f"'{value}" if is_risky else cell(value, "")


def _for_tex(text: str) -> str:
    """TeX stops at a character that its fonts lack, and at a box some metres wide."""
    text = re.sub("[^ -~]", lambda sign: ascii(sign[0])[1:-1], " ".join(text.split()))
    return text[:_LONGEST_TEX_CELL] + "..." if len(text) > _LONGEST_TEX_CELL else text


def _escaped(text: str) -> str:
    return re.sub(r"([][\\`*_<>|&~$])", r"\\\1", " ".join(text.split()))
