import sys
from typing import Any

import click

import nimcore
from nimcore.base.outputs import write_output
from nimcore.cli import options, statuses
from nimcore.cli.output import progress_bar, rows_target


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
def command(depth: bool | None, output: str | None, form: str | None, **given: Any) -> None:
    """Show how far each game has come, a row each.

    The figures are those of `stats`, from the game's table or hunt, or from a stored cousin's.
    No new heap is computed. Patterns are as for `survey`; without one, every stored game has a
    row. The exit status is 1 if a game's file is damaged.

    \b
    Example:
      nimcore status
      nimcore status '0.??' --distinct --output status.tex
    """
    from nimcore.render.statuses import status_summary, status_text

    path, form = rows_target(output, form)
    with progress_bar("status", " games") as progress:
        depth = form != "json" if depth is None else depth
        rows = nimcore.status(depth=depth, progress=progress, **given)
    write_output(path, [status_text(rows, form).encode()])
    click.echo(status_summary(rows), err=True)
    if any(row.error for row in rows):
        sys.exit(statuses.FAILED)
