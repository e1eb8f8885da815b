import sys

import click
from click.core import ParameterSource

import nimcore
from nimcore.base.outputs import STDOUT, format_of, output_path, write_output
from nimcore.cli import options
from nimcore.cli.output import progress_bar
from nimcore.errors import BadInput

_FORMATS = ("text", "json", "csv", "bfile", "npy")


@click.command("values")
@options.game
@click.option("--from", "first", metavar="N", default="0", help="The first heap. Default: 0.")
@options.upto("The last heap, or the last of each pile, as in 30,30.")
@options.output("Write here. A name ending in .npy, .json or .csv sets the format.", default="-")
@options.threads
@options.store
@options.output_format("bfile", "npy")
def command(
    game: str, first: str, upto: str, output: str, threads: int | None, store: str | None, form: str
) -> None:
    """Print the values of a range of heaps.

    What the store lacks is computed into it. npy is NumPy's format. bfile is the OEIS's, and
    lists two piles by whole antidiagonals: 0,0 0,1 1,0 0,2 and so on.

    \b
    Example:
      nimcore values kayles --upto 20
      nimcore values kayles --from 10^18 --upto 10^18+5 --format json
      nimcore values 0.161 --upto 1e6 --output values.npy
    """
    from nimcore.engine.supply import Supply, check_range
    from nimcore.render.ranges import check_bfile, range_npy, range_text, read_box

    rules = nimcore.game(game)
    box = read_box(first, rules.bounds(upto))
    path = output_path(output)
    named = format_of(path, _FORMATS, form)
    if click.get_current_context().get_parameter_source("form") is ParameterSource.DEFAULT:
        form = named
    if form == "bfile":
        check_bfile(rules, box)
    if form == "npy" and path is STDOUT and sys.stdout.isatty():
        raise BadInput("npy is binary. Add --output values.npy, or send it to a pipe.")
    check_range(box[0])
    with progress_bar(rules.spec) as progress:
        table = Supply(store, threads, progress).computed(rules, tuple(axis[-1] for axis in box))
    if form != "npy":
        write_output(path, map(str.encode, range_text(table, box, form)))
        return
    write_output(path, range_npy(table, box))
    if table.invalid is not None:
        click.echo(f"Cells that are no position hold {table.invalid}.", err=True)
