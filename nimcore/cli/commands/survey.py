import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from nimcore.base.outputs import write_output
from nimcore.cli import options, statuses
from nimcore.cli.output import progress_bar, rows_target

if TYPE_CHECKING:
    from nimcore.base.jobs import Progress

# A log gets a line of progress this often.
_LOG_SECONDS = 10


@click.command("survey")
@click.argument("patterns", nargs=-1)
@options.upto("Leave a game open at this heap.", default="2^16")
@click.option("--from-file", metavar="FILE", help="More games: a list, or CSV with a game column.")
@options.count("--jobs", "Games at a time. Default: one for each core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on Dask, as in tcp://host:8786.")
@click.option("--fresh", is_flag=True, help="Compute even the games that are done already.")
@options.store
@options.rows_output
def command(
    patterns: tuple[str, ...], fresh: bool, output: str | None, form: str | None, **given: Any
) -> None:
    """Look for the periods of many games, a row each.

    A pattern is a spec, a code with ? for any octal digit, or subsets:1-10 for every subtraction
    set of those moves. After an interruption, run it again to go on. The exit status is 1 if a
    game failed; an open game is no failure.

    \b
    Example:
      nimcore survey '0.??' --upto 2^12
      nimcore survey subsets:1-6 --output report.html
    """
    from nimcore.render.surveys import summary, survey_text
    from nimcore.surveys import survey

    # Dask logs tracebacks for a lost cluster, which the survey reports in a line.
    logging.getLogger("distributed.client").disabled = True
    path, form = rows_target(output, form)
    with _progress() as progress:
        rows = survey(patterns, resume=not fresh, progress=progress, **given)
    write_output(path, [survey_text(rows, form).encode()])
    failures = [row for row in rows if row.error]
    for row in failures[:10]:
        click.echo(f"{row.game} failed: {row.error}", err=True)
    click.echo(summary(rows), err=True)
    if failures:
        sys.exit(statuses.FAILED)


@contextmanager
def _progress() -> "Iterator[Progress]":
    """A bar on a terminal, and else a line now and then."""
    told = monotonic()

    def log(done: int, wanted: int) -> None:
        nonlocal told
        if monotonic() - told >= _LOG_SECONDS:
            click.echo(f"{done:,} of {wanted:,} games", err=True)
            told = monotonic()

    with progress_bar("survey", " games") as bar:
        yield bar or log
