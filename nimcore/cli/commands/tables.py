"""The commands that compute tables and prove periods."""

import sys
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import nimcore
from nimcore.base.displays import unchecked_mark
from nimcore.base.outputs import STDOUT, format_of, output_path, write_output
from nimcore.base.sizes import sizes
from nimcore.cli import exit_codes, options
from nimcore.cli.output import emit, emit_rows, progress_bar
from nimcore.errors import BadInput
from nimcore.render.records import period_record

HEADING = "Tables and periods"

_COLUMNS = ("game", "upto", "proved", "preperiod", "period", "saltus", "type", "bytes")
_VALUES_FORMATS = ("text", "json", "csv", "bfile", "npy", "parquet", "h5")
_BINARY_FORMATS = ("npy", "parquet", "h5")


@click.command("compute")
@options.games("game", required=True)
@options.upto("The last heap, or one bound for each pile, such as 30,30,30. For minim: 4x4.")
@options.threads
@options.time
@options.store
@options.output_format()
def compute_command(game: tuple[str, ...], upto: str, form: str, **given: Any) -> None:
    """Tabulate games into the store.

    A table by heap goes on from what is stored, and Ctrl-C keeps what it has. A stopped grid
    of Nim, Moore's Nim, groups, a vector game or your own rules goes on too. Any other table is
    computed whole. Several games, or the patterns of `survey`, are shared among all cores.

    \b
    Example:
      nimcore compute 0.161 --upto 1e6
      nimcore compute nim --upto 30,30,30
      nimcore compute '0.??' --upto 1e5
    """
    if _is_many(game):
        _compute_many(game, upto, form, given)
        return
    rules = nimcore.game(game[0])
    by_heap = rules.by_heap and len(rules.bounds(upto)) == 1
    with progress_bar(rules.spec, " heaps" if by_heap else " positions") as progress:
        table = nimcore.compute(rules, upto, progress=progress, **given)
    if not table.holds(rules.bounds(upto)):
        click.echo("Time ran out. Run again to go on.", err=True)
    emit(form, _computed(table), str(table))


def _computed(table: "nimcore.Table") -> dict[str, Any]:
    from nimcore.values.holdings import described

    record = described(table)
    return {key: record[key] for key in (*_COLUMNS, "checked")} | {"path": str(table.path)}


def _is_many(games: tuple[str, ...]) -> bool:
    from nimcore.engine.patterns import is_pattern

    return len(games) > 1 or is_pattern(games[0])


def _compute_many(games: tuple[str, ...], upto: str, form: str, given: dict[str, Any]) -> None:
    from nimcore.base.jobs import Job
    from nimcore.engine.many_games import complete_tables
    from nimcore.engine.patterns import games_of
    from nimcore.engine.runs import open_store

    wanted, folder = games_of(games), open_store(given["store"])
    with progress_bar("compute", " games") as progress:
        job = Job(progress, given["time"])
        tables = complete_tables(wanted, upto, given["threads"], folder, job)
        done = {table.game: _computed(table) for table in tables}
    if left := len(wanted) - len(done):
        click.echo(f"Time ran out, with {left:,} tables to go. Run again to go on.", err=True)
    is_checked = all(record["checked"] for record in done.values())
    columns = _COLUMNS if is_checked else (*_COLUMNS, "checked")
    emit_rows(form, columns, [done[game] for game in wanted if game in done])


@click.command("values")
@options.games("game", required=True)
@click.option("--from", "first", metavar="N", default="0", help="The first heap. Default: 0.")
@options.upto("The last heap, or the last of each pile, as in 30,30.")
@options.output("Write here. The suffix picks the format.", default="-")
@options.threads
@options.store
@options.output_format("bfile", *_BINARY_FORMATS)
def values_command(
    game: tuple[str, ...], first: str, upto: str, output: str, form: str, **given: Any
) -> None:
    """Print the values of a range of heaps.

    What the store lacks is computed into it. npy is NumPy's format. bfile is the OEIS's, and
    lists two piles by whole antidiagonals: 0,0 0,1 1,0 0,2 and so on. Several games, or the
    patterns of `survey`, go into one file of CSV, JSON, Parquet or HDF5.

    \b
    Example:
      nimcore values kayles --upto 20
      nimcore values kayles --from 10^18 --upto 10^18+5 --format json
      nimcore values 0.161 --upto 1e6 --output values.npy
      nimcore values '0.???' subsets:1-8 --upto 1000 --output games.parquet
    """
    from nimcore.engine.supply import Supply, check_range
    from nimcore.render.batches import arrow
    from nimcore.render.parquet import range_parquet
    from nimcore.render.ranges import check_bfile, range_npy, range_text, read_box

    path = output_path(output)
    named = format_of(path, _VALUES_FORMATS, form)
    if click.get_current_context().get_parameter_source("form") is ParameterSource.DEFAULT:
        form = named
    if form in _BINARY_FORMATS and path is STDOUT and sys.stdout.isatty():
        raise BadInput(f"{form} is binary. Add --output values.{form}, or send it to a pipe.")
    if form == "parquet":
        arrow()
    if form == "h5" or _is_many(game):
        _many_values(game, first, upto, path, form, given)
        return
    rules = nimcore.game(game[0])
    box = read_box(first, rules.bounds_of_positions(upto))
    if form == "bfile":
        check_bfile(rules, box)
    if form == "parquet":
        _check_heaps_fit("Parquet", box)
    check_range(*box)
    with progress_bar(rules.spec) as progress:
        supply = Supply(progress=progress, **given)
        table = supply.computed(rules, tuple(axis[-1] for axis in box))
    if form == "parquet":
        facts = period_record(rules.spec, table.period) | unchecked_mark(table.checked)
        write_output(path, range_parquet(table, box, facts))
    elif form == "npy":
        write_output(path, range_npy(table, box))
        if table.invalid is not None:
            click.echo(f"Cells that are no position hold {table.invalid}.", err=True)
    else:
        write_output(path, map(str.encode, range_text(table, box, form)))


def _many_values(
    games: tuple[str, ...], first: str, upto: str, path: Path, form: str, given: dict[str, Any]
) -> None:
    from nimcore.engine.many_games import many_values
    from nimcore.engine.patterns import Selection
    from nimcore.engine.runs import open_store
    from nimcore.render.many_values import MANY_FORMATS, write_many
    from nimcore.render.ranges import read_box

    if (form := "csv" if form == "text" else form) not in MANY_FORMATS:
        raise BadInput(f"{form} holds one game.", "Name one, or write CSV, JSON, Parquet or HDF5.")
    if len(box := read_box(first, sizes(upto, "bound"))) != 1:
        remedy = "Give one bound. For the HDF5 file of a table of piles, use `export`."
        raise BadInput("A file of games has the values of single heaps.", remedy)
    _check_heaps_fit("A file of games", box)
    with progress_bar("values", " games") as progress:
        selection, folder = Selection(games, None, False), open_store(given["store"])
        many = many_values(selection, box[0], given["threads"], folder, progress)
    write_many(path, form, many)


def _check_heaps_fit(file: str, box: tuple[range, ...]) -> None:
    if max(axis[-1] for axis in box) >> 64:
        raise BadInput(f"{file} holds heaps below 2^64.", "Ask for one game's CSV or JSON.")


@click.command("period")
@options.game
@options.upto("Give up at this heap.", default="2^20")
@options.threads
@options.time
@options.store
@options.output_format()
def period_command(game: str, store: str | None, form: str, **given: Any) -> None:
    """Compute until a period is proved.

    The period and the preperiod are the least ones. The exit status is 3 if none is proved. A
    finite subtraction game also gets the period of its outcomes, which can be shorter. In
    misère play it is the period of the single heaps' outcomes.

    \b
    Example:
      nimcore period kayles
      nimcore period 0.56 --upto 2^22
    """
    from nimcore.engine.periods import seek_period
    from nimcore.studies.outcomes import stored_outcome_period

    rules = nimcore.game(game)
    with progress_bar(rules.spec) as progress:
        found, reason = seek_period(rules, store=store, progress=progress, **given)
    text = f"{rules}: {found or reason}"
    record = period_record(rules.spec, found)
    if rules.is_finite_subtraction:
        outcomes = stored_outcome_period(rules, store)
        record["outcome_preperiod"] = outcomes.preperiod if outcomes else None
        record["outcome_period"] = outcomes.period if outcomes else None
        record |= unchecked_mark(outcomes is None or outcomes.checked)
        text += f"\nOutcomes: {outcomes}" if outcomes else ""
    emit(form, record, text)
    if not found:
        sys.exit(exit_codes.NOT_KNOWN)


@click.command("compile")
@options.games("games")
@options.threads
@options.output_format()
def compile_command(form: str, **given: Any) -> None:
    """Compile the kernels now, so that no later command waits.

    It compiles those that the games need, or else all of them, into $NIMCORE_CACHE. That folder
    may then be made read-only. Your own rules are still compiled on every run.

    \b
    Example:
      nimcore compile
      nimcore compile 0.161 wythoff
    """
    with progress_bar("compile", " steps") as progress:
        folder = nimcore.compile(progress=progress, **given)
    emit(form, {"path": str(folder)}, f"The kernels are compiled, in {folder}.")
