"""Results on stdout, and progress on stderr."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from time import monotonic

import click

from nimcore.base.bars import Bar, Hook
from nimcore.base.columns import Record, aligned
from nimcore.base.counts import UNCOUNTABLE
from nimcore.base.jobs import Pace
from nimcore.base.outputs import format_of, output_path
from nimcore.cli.options import ROW_FORMS
from nimcore.render.records import to_json
from nimcore.render.rows import csv_text

# When stderr is no terminal, a line of progress is written after every this many seconds.
LOG_SECONDS = 10.0


def emit(form: str, record: Record, text: str) -> None:
    """Print one result: `record` as JSON or CSV, or else `text`."""
    if form == "csv":
        write_csv(list(record), [record])
    else:
        click.echo(to_json(record) if form == "json" else text)


def emit_rows(form: str, columns: Sequence[str], rows: Sequence[Record]) -> None:
    """Print many results. JSON has every key; CSV and text have `columns`."""
    if form == "csv":
        write_csv(columns, rows)
    else:
        click.echo(to_json(rows) if form == "json" else aligned(columns, rows))


def rows_target(output: str | None, form: str | None) -> tuple[Path, str]:
    """The path and the format that --output and --format ask for in `options.rows_output`."""
    path = output_path(output)
    named = format_of(path, ROW_FORMS, "text")
    return path, {"md": "markdown", "tex": "latex"}.get(form, form) if form else named


def write_csv(columns: Sequence[str], rows: Sequence[Record]) -> None:
    sys.stdout.write(csv_text(columns, rows))


def progress_bar(label: str, unit: str = " heaps") -> AbstractContextManager[Bar | None]:
    """A progress hook that shows the rate and the time left, if stderr is a terminal."""
    return closing(Bar(label, unit)) if sys.stderr.isatty() else nullcontext()


@contextmanager
def logged_progress(label: str, unit: str = " heaps") -> Iterator[Hook]:
    """A progress hook for long runs. It shows a bar on a terminal, and writes lines to a log."""
    told, pace = monotonic(), Pace()

    def log(done: int, wanted: int) -> None:
        nonlocal told
        pace.note(done)
        if monotonic() - told >= LOG_SECONDS:
            whole = f" of {wanted:,}" if wanted < UNCOUNTABLE else ""
            click.echo(f"{done:,}{whole}{unit}{pace.outlook(wanted)}", err=True)
            told = monotonic()

    with progress_bar(label, unit) as bar:
        yield bar or log
