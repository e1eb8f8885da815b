"""The commands that describe, draw and compare a game's values."""

import sys
from typing import Any

import click

import nimcore
from nimcore.cli import exit_codes, options
from nimcore.cli.output import emit, emit_rows, progress_bar

HEADING = "Studying a game"


@click.command("stats")
@options.game
@click.option("--upto", metavar="N", help="The last heap. Default: as far as the store goes.")
@click.option(
    "--depth/--no-depth",
    default=None,
    help="Find the depth over all heaps, or not at all. Default: over what takes some seconds.",
)
@options.threads
@options.store
@options.output_format()
def stats_command(game: str, form: str, **given: Any) -> None:
    """Count the values, zeros and rare heaps of a game.

    All figures are over heaps 1 to N. What the store lacks is computed into it.

    \b
    Example:
      nimcore stats 0.6 --upto 2^16
    """
    with progress_bar(game) as progress:
        found = nimcore.stats(game, progress=progress, **given)
    emit(form, found.record(), str(found))


@click.command("plot")
@options.game
@options.upto("The last heap. A grid also takes one bound for each pile, such as 30,50.")
@click.option(
    "--from", "start", metavar="N", default="0", help="The first heap, or one for each pile."
)
@options.output("A .png, .svg or .pdf file.", required=True)
@click.option(
    "--kind",
    type=click.Choice(["values", "histogram", "rare", "folded", "grid"], case_sensitive=False),
    help="Default: values, or grid for two piles.",
)
@click.option(
    "--width",
    metavar="N",
    help="Heaps in a row of a folded plot. Default: the period, proved or apparent.",
)
@options.threads
@options.store
@options.output_format()
def plot_command(game: str, output: str, form: str, **given: Any) -> None:
    """Draw a game's values.

    What the store lacks is computed into it. It needs: pip install 'nimcore[plot]'

    \b
    Example:
      nimcore plot 0.16 --upto 2^20 --output values.png
      nimcore plot kayles --upto 240 --kind folded --output kayles.svg
    """
    rules = nimcore.game(game)
    with progress_bar(rules.spec) as progress:
        nimcore.plot(rules, output=output, progress=progress, **given)
    emit(form, {"game": rules.spec, "path": output}, f"Wrote {output}")


@click.command("conjecture")
@options.game
@options.upto("The last heap. With --row, a bound for each of two piles, such as 10,5000.")
@options.count("--row", "The size of the first of two piles.")
@options.threads
@options.store
@options.output_format()
def conjecture_command(game: str, form: str, **given: Any) -> None:
    """Say what the values seem to do. It proves nothing.

    It gives the apparent period and saltus, or else the shifts under which the values nearly
    repeat. No answer ever rests on them. Values that the store lacks are computed into it.

    \b
    Example:
      nimcore conjecture 0.209 --upto 1000
      nimcore conjecture wythoff --upto 10,5000 --row 7
    """
    with progress_bar(str(game)) as progress:
        found = nimcore.conjecture(game, progress=progress, **given)
    record = found.record()
    if form == "csv":
        figures = dict.fromkeys(("preperiod", "period", "saltus", "repeats"))
        figures |= record.pop("apparent") or {}
        record |= {f"apparent_{name}": figure for name, figure in figures.items()}
        record["near"] = " ".join(f"{near}={near.agreement}" for near in found.near)
    emit(form, record, str(found))


@click.command("compare")
@options.game
@options.games("other", nargs=1)
@click.option(
    "--upto", metavar="N", help="The last heap, or piles. Default: 2^16, or the whole file."
)
@options.threads
@options.store
@options.output_format()
def compare_command(game: str, form: str, **given: Any) -> None:
    """Find the first difference from another game or from a file.

    The file may hold values by heap, a table of several piles, or the losing positions, as an
    OEIS b-file, CSV or plain text; - is stdin. The exit status is 1 if they differ.

    \b
    Example:
      nimcore compare 0.161 0.36 --upto 1000
      nimcore compare kayles b002186.txt
    """
    with progress_bar(str(game)) as progress:
        found = nimcore.compare(game, progress=progress, **given)
    emit(form, found.record(), str(found))
    if not found.equal:
        sys.exit(exit_codes.FAILED)


@click.command("standard")
@options.games("codes", required=True)
@options.output_format()
def standard_command(codes: tuple[str, ...], form: str) -> None:
    """Reduce octal codes to their standard form.

    Codes with one standard form have one sequence: heap n + shift of the code has the value of
    heap n of the standard form. Patterns work as in `survey`.

    \b
    Example:
      nimcore standard 0.07 0.4 0.137
    """
    from nimcore.engine.patterns import expand

    forms = [nimcore.standard_form(game) for code in codes for game in expand(code)]
    if form == "text":
        click.echo("\n".join(map(str, forms)))
    else:
        emit_rows(form, ("game", "standard", "shift"), [vars(found) for found in forms])
