from typing import Any

import click

import nimcore
from nimcore.base.columns import cell
from nimcore.cli import options
from nimcore.cli.output import emit, progress_bar


@click.command("export")
@options.game
@options.output("A .h, .js, .mjs, .json, .parquet or .h5 file.", required=True)
@click.option("--upto", metavar="N", help="The last heap or piles. Default: all that is stored.")
@click.option("--name", metavar="NAME", help="Starts the names in a header. Default: the file's.")
@options.count("--piles", "Picks a table by its number of axes.")
@options.threads
@options.store
@options.output_format()
def command(game: str, form: str, **given: Any) -> None:
    """Write a stored table, hunt or quotient for another program.

    A C header or a JavaScript module of a solved game answers any heap, and needs nothing else.
    A .h5 file is what `nimcore import` takes, and may hold a hunt. With --upto, what the store
    lacks is computed into it.

    \b
    Example:
      nimcore export kayles --upto 1000 --output kayles.h
      nimcore export 0.161 --output 0.161.parquet
    """
    with progress_bar(str(game)) as progress:
        done = nimcore.export(game, progress=progress, **given)
    reach = f"every heap ({done.period})" if done.period else f"up to {cell(done.upto, '')}"
    emit(form, done.record(), f"Wrote {done.path}: the {done.kind} of {done.game}, {reach}.")
