from typing import Any

import click

import nimcore
from nimcore.cli import options
from nimcore.cli.output import emit, progress_bar
from nimcore.render.records import table_record


@click.command("compute")
@options.game
@options.upto("The last heap, or one bound for each pile, such as 30,30,30. For minim: 4x4.")
@options.threads
@options.time
@options.store
@options.output_format()
def command(game: str, upto: str, form: str, **given: Any) -> None:
    """Tabulate a game into the store.

    A table by heap goes on from what is stored, and Ctrl-C keeps what it has. A stopped grid
    of a vector game or of your own rules goes on too. Any other table is computed whole.

    \b
    Example:
      nimcore compute 0.161 --upto 1e6
      nimcore compute nim --upto 30,30,30
    """
    rules = nimcore.game(game)
    by_heap = rules.by_heap and len(rules.bounds(upto)) == 1
    with progress_bar(rules.spec, " heaps" if by_heap else " positions") as progress:
        table = nimcore.compute(rules, upto, progress=progress, **given)
    if not table.holds(rules.bounds(upto)):
        click.echo("Time ran out. Run again to go on.", err=True)
    emit(form, table_record(table) | {"path": str(table.path)}, str(table))
