import sys
from typing import Any

import click

import nimcore
from nimcore.base.outputs import STDOUT, write_output
from nimcore.cli import options
from nimcore.cli.output import emit, progress_bar, write_csv
from nimcore.errors import BadInput
from nimcore.render.records import to_json


@click.command("losing")
@options.game
@options.upto("The last heap, or one bound for each pile, such as 15,15,15.")
@click.option("--count", is_flag=True, help="Only how many there are.")
@options.threads
@options.store
@options.output_format("bfile")
def command(game: str, upto: str, count: bool, form: str, **given: Any) -> None:
    """List the safe positions, which the player to move loses.

    Where the order of piles is no matter, each set is listed once, ascending. What the store
    lacks is computed into it. A b-file numbers the single heaps from 1.

    \b
    Example:
      nimcore losing nim --upto 7,7,7
      nimcore losing race:target=100:max=10 --upto 100
      nimcore losing sub:squares --upto 1000,1000,1000 --count
    """
    from nimcore.engine.losing import losing

    rules = nimcore.game(game)
    if form == "bfile" and (count or len(rules.bounds_of_positions(upto)) > 1):
        raise BadInput("A b-file lists single heaps. Give one bound and no --count, or use CSV.")
    with progress_bar(rules.spec, " positions") as progress:
        if count:
            number = losing(rules, upto, count=True, progress=progress, **given)
        else:
            positions = losing(rules, upto, count=False, progress=progress, **given)
    if count:
        emit(form, {"game": rules.spec, "count": number}, str(number))
    elif form == "json":
        click.echo(to_json({"game": rules.spec, "positions": positions}))
    elif form == "csv":
        write_csv(["position"], [{"position": position} for position in positions])
    elif form == "bfile":
        if other := next((text for text in positions if not text.isdigit()), None):
            raise BadInput(f"A b-file holds numbers, and {other} is none. Use CSV.")
        write_output(STDOUT, (f"{n} {heap}\n".encode() for n, heap in enumerate(positions, 1)))
    else:
        sys.stdout.writelines(f"{position}\n" for position in positions)
