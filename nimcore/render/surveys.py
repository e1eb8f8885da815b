"""A survey as text, JSON, CSV, Markdown, LaTeX or a page."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from nimcore.render.report import report_page
from nimcore.render.rows import Record, filled, rows_text
from nimcore.surveys.rows import COLUMNS, Row, sample_heaps

_STATUSES = {
    "proved": "proved",
    "open": "open",
    "no-theorem": "with no theorem to prove a period",
    "failed": "failed",
}
_ALWAYS_SHOWN = ("game", "status", "preperiod", "period", "saltus", "upto", "max")
_NOTE = (
    "Figures are over heaps 1 to upto, where a proved game's proof ends. Each plot shows evenly "
    "spaced heaps of that range, shaded from the preperiod on."
)
_WIDTH, _HEIGHT = 240, 34


def survey_text(rows: Sequence[Row], form: str) -> str:
    """JSON and CSV have every column. The forms for reading leave out the empty ones."""
    if form in ("json", "csv"):
        return rows_text(form, COLUMNS, [row.record() for row in rows])
    columns, records = survey_for_reading(rows)
    if form == "html":
        return report_page("survey", columns, records, summary(rows), _NOTE, list(map(_plot, rows)))
    return rows_text(form, columns, records)


def survey_for_reading(rows: Sequence[Row]) -> tuple[list[str], list[Record]]:
    records: list[Record] = [
        row.record() | {"status": row.status, "has_theorem": None} for row in rows
    ]
    return filled(["game", "status", *COLUMNS[2:]], records, _ALWAYS_SHOWN), records


def summary(rows: Sequence[Row]) -> str:
    counts = Counter(row.status for row in rows)
    parts = [f"{counts[status]:,} {words}" for status, words in _STATUSES.items() if counts[status]]
    text = f"{len(rows):,} game{'s' * (len(rows) != 1)}: {', '.join(parts)}."
    for name, column in (("period", "period"), ("period of outcomes", "outcome_period")):
        known = [row for row in rows if getattr(row, column)]
        if len(known) > 1:
            periods = [getattr(row, column) for row in known]
            longest = max(periods)
            text += f" Longest {name}: {longest:,} ({known[periods.index(longest)].game})."
    return text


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
