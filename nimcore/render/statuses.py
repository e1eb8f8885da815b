"""The status table as text, JSON, CSV, Markdown, LaTeX or a page."""

from collections import Counter

from nimcore.render.report import report_page
from nimcore.render.rows import rows_text
from nimcore.studies.standings import COLUMNS
from nimcore.surveys.statuses import Status

_STATUSES = {
    "proved": "proved",
    "open": "with no period proved",
    "unknown": "with no stored heap",
    "failed": "failed",
}
_NOTE = "Figures are over heaps 1 to upto, and a depth to depth upto where that is given."


def status_text(rows: Status, form: str) -> str:
    """JSON and CSV have every column. The forms for reading leave out some empty ones."""
    if form in ("json", "csv"):
        return rows_text(form, COLUMNS, rows.records())
    if form == "html":
        return report_page("status", *rows.for_reading(), status_summary(rows), _NOTE)
    return rows_text(form, *rows.for_reading())


def status_summary(rows: Status) -> str:
    counts = Counter(row.status for row in rows)
    parts = [f"{counts[status]:,} {words}" for status, words in _STATUSES.items() if counts[status]]
    if not parts:
        return "The store has no table by heap, and no hunt."
    return f"{len(rows):,} game{'s' * (len(rows) != 1)}: {', '.join(parts)}."
