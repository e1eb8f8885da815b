import os
import sys
from collections.abc import Iterable
from pathlib import Path

import click
from click.core import ParameterSource

import nimcore
from nimcore.cli import options
from nimcore.cli.output import progress_bar
from nimcore.errors import BadInput

_FORMS = {".npy": "npy", ".json": "json", ".csv": "csv"}


@click.command("values")
@options.game
@click.option("--from", "first", metavar="N", default="0", help="The first heap. Default: 0.")
@options.upto("The last heap, or the last of each pile, as in 30,30.")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="-",
    help="Write to this file. A name ending in .npy, .json or .csv sets the format.",
)
@options.threads
@options.store
@options.output_format("bfile", "npy")
def command(
    game: str, first: str, upto: str, output: str, threads: int | None, store: str | None, form: str
) -> None:
    """Print the values of a range of heaps.

    What the store lacks is computed into it. bfile is the OEIS's format, and npy is NumPy's.

    \b
    Example:
      nimcore values kayles --upto 20
      nimcore values kayles --from 10^18 --upto 10^18+5 --format json
      nimcore values 0.161 --upto 1e6 --output values.npy
    """
    from nimcore.engine.ranges import covering_table
    from nimcore.render.ranges import range_npy, range_text, read_box

    rules = nimcore.game(game)
    box = read_box(first, rules.bounds(upto))
    if click.get_current_context().get_parameter_source("form") is ParameterSource.DEFAULT:
        form = _FORMS.get(Path(output).suffix.lower(), form)
    _check_request(form, output, len(box))
    with progress_bar(rules.spec) as progress:
        if len(box) == 1:
            table = covering_table(rules, box[0], threads, store, progress)
        else:
            bounds = [axis[-1] for axis in box]
            table = nimcore.compute(rules, bounds, threads, store=store, progress=progress)
    if form != "npy":
        _write((text.encode() for text in range_text(table, box, form)), output)
        return
    _write(range_npy(table, box), output)
    if table.invalid is not None:
        click.echo(f"Cells that are no position hold {table.invalid}.", err=True)


def _check_request(form: str, output: str, axes: int) -> None:
    if form == "bfile" and axes > 1:
        raise BadInput("A b-file has one index. Give one bound, or use --format csv.")
    if form == "npy" and output == "-" and sys.stdout.isatty():
        raise BadInput("npy is binary. Add --output values.npy, or send it to a pipe.")
    if not output or not Path(output).parent.is_dir():
        raise BadInput(f"There is no folder to hold {output!r}. Make it, or pick another file.")


def _write(pieces: Iterable[bytes], output: str) -> None:
    from nimcore.base.atomic import replacing

    path = Path(output)
    if output == "-":
        for piece in pieces:
            while piece:  # under `python -u`, a write may take only a part
                piece = piece[sys.stdout.buffer.write(piece) :]
    elif path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with path.open("wb") as device:
            device.writelines(pieces)
    else:
        path = path.resolve()
        with replacing(path, path.with_name(f".nimcore-{os.getpid()}.draft")) as file:
            file.writelines(pieces)
