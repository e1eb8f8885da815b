"""The commands that work through many games, or for a long time."""

import sys
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

import nimcore
from nimcore.base import jobs
from nimcore.base.counts import UNCOUNTABLE
from nimcore.base.displays import unchecked_note
from nimcore.base.jobs import duration_text
from nimcore.base.outputs import STDOUT, write_output
from nimcore.cli import exit_codes, options
from nimcore.cli.output import emit, emit_rows, logged_progress, progress_bar, rows_target
from nimcore.cli.standings import standings

if TYPE_CHECKING:
    from nimcore.hunts.campaign_rows import HuntRow

HEADING = "Many games and long searches"


@click.command("survey")
@options.games("patterns")
@options.upto("Leave a game open at this heap.", default="2^16")
@click.option("--from-file", metavar="FILE", help="More games: a list, or CSV with a game column.")
@options.count("--jobs", "Games at a time. Default: one for each core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on Dask, as in tcp://host:8786.")
@click.option("--distinct", is_flag=True, help="One game of each class that shares a sequence.")
@click.option("--records", is_flag=True, help="Only the longest periods for each largest move.")
@click.option("--fresh", is_flag=True, help="Compute even the games that are done already.")
@options.store
@options.rows_output
def survey_command(
    patterns: tuple[str, ...],
    fresh: bool,
    records: bool,
    output: str | None,
    form: str | None,
    **given: Any,
) -> None:
    """Look for the periods of many games, a row each.

    A pattern is a spec, a code with ? for any octal digit, or a family of subtraction sets:
    subsets:1-10, subsets:1-60:size=3 or sub:a,b,a+b:a=1-40:b=1-40. After an interruption, run it
    again to go on. The exit status is 1 if a game failed; an open game is no failure.

    \b
    Example:
      nimcore survey '0.??' --upto 2^12
      nimcore survey subsets:1-6 --output report.html
      nimcore survey subsets:1-16 --records
    """
    from nimcore.render import surveys as render
    from nimcore.render.rows import listing_text
    from nimcore.surveys.rows import Tally
    from nimcore.surveys.running import Surveyor

    path, form = rows_target(output, form)
    tally, fills_screen = Tally(), False
    with logged_progress("survey", " sets" if records else " games") as show:

        def progress(done: int, wanted: int) -> None:
            if not fills_screen:
                show(done, wanted)

        surveyor = Surveyor(patterns, resume=not fresh, progress=progress, **given)
        if records:
            text = listing_text(best := surveyor.records(), form)
        elif form in render.WHOLE_FORMS or surveyor.is_short:
            text = render.survey_text(tally.add(surveyor.whole()), form)
        else:
            text, fills_screen = "", path is STDOUT and sys.stdout.isatty()
            with closing(surveyor.batches()) as batches:
                pieces = render.survey_pieces(map(tally.add, batches), surveyor.columns, form)
                write_output(path, map(str.encode, pieces))
    if text:
        write_output(path, [text.encode()])
    for row in tally.failures:
        click.echo(f"{row.game} failed: {row.error}", err=True)
    click.echo(best.summary() if records else tally, err=True)
    if tally.failures:
        sys.exit(exit_codes.FAILED)


@click.command("hunt")
@options.games("game", required=True, metavar="PATTERN...")
@click.option("--upto", metavar="N", help="Stop at this heap. Default: go on until a period.")
@options.time
@click.option("--memory", metavar="BYTES", help="Such as 8G. Default: half of the machine's.")
@click.option("--disk", metavar="BYTES", help="Such as 20G. Default: half of what is free.")
@click.option("--distinct", is_flag=True, help="Only the first game of each sequence.")
@options.count("--jobs", "Games at a time. Default: one for each core.")
@options.count("--threads", "For each game. Default: its share of the cores.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on Dask, as in tcp://host:8786.")
@click.option("--prefix", metavar="N", help="Keep at least the first N values. Default: 2^20.")
@click.option("--gap", metavar="N", help="Heaps between waypoints. Default: a second's work.")
@options.store
@options.output_format()
def hunt_command(game: tuple[Any, ...], distinct: bool, form: str, **given: Any) -> None:
    """Look for periods without keeping the values.

    For octal games, Grundy's game and finite subtraction sets. Stop it when you like: the same
    command goes on from the last checkpoint. Only --memory and --disk limit it. The period and
    the preperiod are proved, and the least ones; the exit status is 3 if none is.

    Several games, or a pattern as for `survey`, share the time and the budgets. Their exit status
    is 1 if a game failed; an open game is no failure.

    \b
    Example:
      nimcore hunt 0.454
      nimcore hunt 0.106 --time 10m
      nimcore hunt '?.???' --distinct --time 8h
    """
    from nimcore.engine.patterns import games_of

    games = games_of(game, distinct=distinct)
    if len(games) == 1:
        _hunt_one(games[0], form, given)
    else:
        _hunt_many(games, form, given)


def _hunt_one(game: "nimcore.Game", form: str, given: dict[str, Any]) -> None:
    from nimcore.hunts.campaign_rows import HuntRow

    with logged_progress(game.spec) as progress:
        found = nimcore.hunt(game, progress=progress, **given)
    reach = f"no period is proved by heap {found.upto:,}{unchecked_note(found.checked)}."
    text = f"{game}: {found.period or reach}"
    if not found.period and found.unsettled is None:
        is_at_end = given["upto"] is not None and found.upto >= game.bounds(given["upto"])[0]
        text += " Try a larger --upto." if is_at_end else " Run again to go on."
    row = HuntRow.of(found)
    emit(form, row.record() | _lists(row, form), text)
    if form == "text":
        _tell_pace([row], given["upto"])
    if not found.period:
        sys.exit(exit_codes.NOT_KNOWN)


def _hunt_many(games: "list[nimcore.Game]", form: str, given: dict[str, Any]) -> None:
    with standings() as standing:
        rows = nimcore.hunt(games, standing=standing, **given)
    if form == "text":
        click.echo(rows)
    else:
        pairs = zip(rows, rows.records(), strict=True)
        records = [record | _lists(row, form) for row, record in pairs]
        emit_rows(form, list(records[0]), records)
    failures = [row for row in rows if row.error]
    for row in failures[:10]:
        click.echo(f"{row.game} failed: {row.error}", err=True)
    _tell_pace(rows, given["upto"])
    click.echo(rows.summary(), err=True)
    if failures:
        sys.exit(exit_codes.FAILED)


def _tell_pace(rows: "list[HuntRow]", upto: str | None) -> None:
    """Say how long the open hunts have taken, and how long they need to reach `upto`."""
    going = [row for row in rows if row.rate and row.upto is not None and not row.period]
    if not going:
        return
    text = f"Hunted for {duration_text(sum(row.seconds or 0 for row in going))} in all"
    text += f", lately at {going[0].rate:,} heaps a second." if len(rows) == 1 else "."
    last = 0 if upto is None else going[0].game.bounds(upto)[0]
    if left := sum(
        max(min(last, UNCOUNTABLE) - (row.upto or 0), 0) / (row.rate or 1) for row in going
    ):
        each = "" if len(rows) == 1 else ", one game at a time"
        text += f" At this rate --upto takes {duration_text(left)} more{each}."
    if jobs.compiling_seconds >= 1:
        text += f" Times and rates leave out {duration_text(jobs.compiling_seconds)} of compiling."
    click.echo(text, err=True)


def _lists(row: "HuntRow", form: str) -> dict[str, Any]:
    peaks = None if row.peaks is None else row.peaks.tolist()
    return {"peaks": peaks, "histogram": row.histogram.tolist()} if form == "json" else {}


@click.command("status")
@options.games("patterns")
@click.option("--from-file", metavar="FILE", help="More games: a list, or CSV with a game column.")
@click.option("--distinct", is_flag=True, help="One game of each class that shares a sequence.")
@click.option(
    "--depth/--no-depth",
    default=None,
    help="Search the stored values for each depth, for a moment. Default: yes, except in JSON.",
)
@options.threads
@options.store
@options.rows_output
def status_command(depth: bool | None, output: str | None, form: str | None, **given: Any) -> None:
    """Show how far each game has come, a row each.

    The figures are those of `stats`, from the game's table or hunt, or from a stored cousin's.
    No new heap is computed. Patterns are as for `survey`; without one, every stored game has a
    row. The exit status is 1 if a game's file is damaged.

    \b
    Example:
      nimcore status
      nimcore status '0.??' --distinct --output status.tex
    """
    from nimcore.render.rows import listing_text

    path, form = rows_target(output, form)
    with progress_bar("status", " games") as progress:
        depth = form != "json" if depth is None else depth
        rows = nimcore.status(depth=depth, progress=progress, **given)
    write_output(path, [listing_text(rows, form).encode()])
    click.echo(rows.summary(), err=True)
    if any(row.error for row in rows):
        sys.exit(exit_codes.FAILED)
