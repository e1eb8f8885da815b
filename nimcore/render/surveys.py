"""A survey as text, JSON, CSV, Markdown, LaTeX or a page."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from nimcore.render.rows import Page, listing_text, pages_text
from nimcore.surveys.rows import ALWAYS_SHOWN, Row, Survey, sample_heaps, survey_for_reading

# These formats need all the rows at once.
WHOLE_FORMS = ("html", "latex")

_WIDTH, _HEIGHT = 240, 34
# This many rows are read before the columns and their widths are chosen.
_PAGE_ROWS = 1 << 12


def survey_text(rows: Sequence[Row], form: str) -> str:
    """JSON and CSV have every column. The forms for reading leave out the empty ones."""
    return listing_text(Survey(rows), form, map(_plot, rows))


def survey_pieces(
    batches: Iterable[Sequence[Row]], columns: Sequence[str], form: str
) -> Iterator[str]:
    """The text of a survey, in pieces while its rows come. It takes none of the `WHOLE_FORMS`."""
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
