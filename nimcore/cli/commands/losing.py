import sys

import click

import nimcore
from nimcore.cli import options
from nimcore.cli.output import progress_bar, write_csv
from nimcore.render.records import to_json


@click.command("losing")
@options.game
@options.upto("The last heap, or one bound for each pile, such as 15,15,15.")
@options.threads
@options.store
@options.output_format()
def command(game: str, upto: str, threads: int | None, store: str | None, form: str) -> None:
    """List the safe positions, which the player to move loses.

    Where the order of piles is no matter, each set is listed once, ascending. What the store
    lacks is computed into it.

    \b
    Example:
      nimcore losing nim --upto 7,7,7
      nimcore losing race:target=100:max=10 --upto 100
    """
    from nimcore.engine.losing import losing

    rules = nimcore.game(game)
    with progress_bar(rules.spec, " positions") as progress:
        positions = losing(rules, upto, threads, store=store, progress=progress)
    if form == "json":
        click.echo(to_json({"game": rules.spec, "positions": positions}))
    elif form == "csv":
        write_csv(["position"], [{"position": position} for position in positions])
    else:
        sys.stdout.writelines(f"{position}\n" for position in positions)
