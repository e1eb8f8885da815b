"""A survey as text, JSON, CSV, Markdown, LaTeX or a page."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from operator import attrgetter

from nimcore.render.report import report_page
from nimcore.render.rows import Page, pages_text, rows_text
from nimcore.surveys.records import RECORD_COLUMNS, Records
from nimcore.surveys.rows import ALWAYS_SHOWN, Row, columns_of, sample_heaps, survey_for_reading

# These need all the rows at once.
WHOLE_FORMS = ("html", "latex")

_STATUSES = {
    "proved": "proved",
    "open": "open",
    "no-theorem": "with no theorem to prove a period",
    "failed": "failed",
}
_NOTE = (
    "Figures are over heaps 1 to upto, where a proved game's proof ends. Each plot shows evenly "
    "spaced heaps of that range, shaded from the preperiod on."
)
_RECORDS_NOTE = "For each largest move, the first set with the longest period."
_PERIODS = {"period": "period", "outcome_period": "period of outcomes"}
_WIDTH, _HEIGHT = 240, 34
_MOST_FAILURES = 10
# Rows that are read before the columns and their widths are chosen.
_PAGE_ROWS = 1 << 12


class Tally:
    """What the line after a survey says, gathered as its rows go by."""

    def __init__(self) -> None:
        self.failures: list[Row] = []  # the first few
        self._statuses: Counter[str] = Counter()
        self._known: Counter[str] = Counter()
        self._longest: dict[str, Row] = {}

    def add(self, rows: Sequence[Row]) -> Sequence[Row]:
        self._statuses.update(row.status for row in rows)
        self.failures += [row for row in rows if row.error][: _MOST_FAILURES - len(self.failures)]
        for column in _PERIODS:
            if known := list(filter(length := attrgetter(column), rows)):
                self._known[column] += len(known)
                self._longest[column] = max(self._longest.get(column, known[0]), *known, key=length)
        return rows

    def __str__(self) -> str:
        counts, total = self._statuses, self._statuses.total()
        parts = [
            f"{counts[status]:,} {words}" for status, words in _STATUSES.items() if counts[status]
        ]
        text = f"{total:,} game{'s' * (total != 1)}: {', '.join(parts)}."
        for column, name in _PERIODS.items():
            if self._known[column] > 1:
                row = self._longest[column]
                text += f" Longest {name}: {getattr(row, column):,} ({row.game})."
        return text


def summary(rows: Sequence[Row]) -> str:
    (tally := Tally()).add(rows)
    return str(tally)


def survey_text(rows: Sequence[Row], form: str) -> str:
    """JSON and CSV have every column. The forms for reading leave out the empty ones."""
    if form not in WHOLE_FORMS:
        return "".join(survey_pieces([rows], columns_of(rows), form))
    columns, records = survey_for_reading(rows)
    if form == "html":
        return report_page("survey", columns, records, summary(rows), _NOTE, list(map(_plot, rows)))
    return rows_text(form, columns, records)


def survey_pieces(
    batches: Iterable[Sequence[Row]], columns: Sequence[str], form: str
) -> Iterator[str]:
    """As `survey_text`, while the rows come, in any but the `WHOLE_FORMS`."""
    if form in ("json", "csv"):
        return pages_text(
            form, ((columns, [row.record(columns) for row in rows]) for rows in batches)
        )
    return pages_text(form, _pages(batches, columns))


def _pages(batches: Iterable[Sequence[Row]], columns: Sequence[str]) -> Iterator[Page]:
    rows: list[Row] = []
    shown: Sequence[str] = ALWAYS_SHOWN
    for batch in batches:
        if len(rows) >= _PAGE_ROWS:
            shown, records = survey_for_reading(rows, columns, shown)
            yield shown, records
            rows = []
        rows += batch
    yield survey_for_reading(rows, columns, shown)


def records_text(records: Records, form: str) -> str:
    columns, rows = records.for_reading()
    if form != "html":
        return rows_text(form, RECORD_COLUMNS if form in ("json", "csv") else columns, rows)
    marked = [{**row} | {"status": "open" if row["open"] else "proved"} for row in rows]
    return report_page("records", columns, marked, records_summary(records), _RECORDS_NOTE)


def records_summary(records: Records) -> str:
    count, unproved = (sum(map(attrgetter(column), records)) for column in ("sets", "open"))
    text = f"{count:,} set{'s' * (count != 1)}: "
    if not unproved:
        return text + "all proved."
    return text + f"{unproved:,} open, whose periods may be longer than these. Raise --upto."


def _plot(row: Row) -> str:
    if row.upto is None:
        return ""
    across = (_WIDTH - 4) / (row.upto or 1)
    up = (_HEIGHT - 4) / max(row.max or 0, row.sample[0] or 0, 1)
    dots = "".join(
        f"M{2 + heap * across:.0f} {_HEIGHT - 2 - value * up:.0f}h0"
        for heap, value in zip(sample_heaps(row.upto), row.sample, strict=True)
        if value is not None
    )
    shade = ""
    if row.preperiod is not None:
        left = round(row.preperiod * across)
        shade = f'<rect x="{left}" width="{_WIDTH - left}" height="{_HEIGHT}"/>'
    return (
        f'<svg width="{_WIDTH}" height="{_HEIGHT}" role="img" '
        f'aria-label="values of {escape(row.game)}">{shade}<path d="{dots}"/></svg>'
    )
