"""The commands that name the games, and answer for their positions."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import nimcore
from nimcore.base.displays import unchecked_mark
from nimcore.base.outputs import STDOUT, format_of, output_path, write_output
from nimcore.cli import options
from nimcore.cli.output import emit, emit_rows, progress_bar, write_csv
from nimcore.errors import BadInput
from nimcore.render.records import to_json
from nimcore.render.rows import csv_text

HEADING = "Games and positions"

# `games` lists these first.
_MAIN_FAMILIES = ("nim:max=3", "0.77", "sub:1,3,4", "sub:squares", "grundy", "wythoff")

_COLOURS: dict[str | None, str] = {"win": "bright_blue", "loss": "yellow"}

_TREE_COLUMNS = ("position", "outcome", "grundy", "depth", "cut", "moves")
_TREE_FORMATS = ("text", "json", "csv", "svg", "dot")


@click.command("games")
@options.output_format()
def games_command(form: str) -> None:
    """Show the families of games and their names.

    \b
    Example:
      nimcore games
    """
    from nimcore.games.registry import FAMILIES, NAMES

    rules = dict.fromkeys(_MAIN_FAMILIES, "") | {one.example: one.rules for one in FAMILIES}
    rows = [{"spec": spec, "rules": text} for spec, text in rules.items()]
    rows += [{"spec": name, "rules": f"The same as {spec}."} for name, spec in NAMES.items()]
    rows.append({"spec": "0.77:misere", "rules": "Any spec with :misere: who cannot move wins."})
    rows.append({"spec": "sub:squares:outcomes", "rules": "Only wins and losses. Also for piles."})
    emit_rows(form, ("spec", "rules"), rows)


@click.command("lookup")
@options.game
@click.argument("position", nargs=-1)
@options.count("--moves", "The most winning moves to list.", "20")
@click.option("--explain", is_flag=True, help="Show why.")
@click.option(
    "--from-file",
    metavar="FILE",
    type=click.Path(readable=False),
    help="Answer each row of a .npy, .csv or .parquet file, with one move.",
)
@options.output("With --from-file: a .npz, .csv or .parquet file. Default: CSV on stdout.")
@options.threads
@options.store
@options.output_format()
def lookup_command(
    game: str,
    position: tuple[str, ...],
    moves: int,
    explain: bool,
    from_file: str | None,
    output: str | None,
    threads: int | None,
    store: str | None,
    form: str,
) -> None:
    """Give a position's outcome, value and winning moves.

    The outcome is for the player about to move. Part the heaps by spaces or commas. With - as
    the position, each line of stdin is one, and is answered as it comes in JSON or CSV.

    \b
    Example:
      nimcore lookup kayles 5 8 11
      nimcore lookup kayles 10^100
      nimcore lookup nim 3 4 5 --explain
      nimcore lookup kayles --from-file positions.csv -o answers.csv
    """
    if from_file is not None:
        from nimcore.cli.lookup_files import answer_file

        if position or explain or form == "json":
            raise BadInput("--from-file takes no position, no --explain and no --format json.")
        answer_file(nimcore.game(game), from_file, output, moves > 0, threads, store)
        return
    if not position:
        raise click.UsageError("Missing argument 'POSITION...'. Give one, or use --from-file.")
    if output is not None:
        raise BadInput("--output is for --from-file.", "Leave it out, or redirect the answer.")
    if explain and (position == ("-",) or form == "csv"):
        raise BadInput("--explain takes one position, and gives text or JSON. Leave out - and csv.")
    if position == ("-",):
        from nimcore.cli.stream import answer_stream

        answer_stream(game, moves, store, form)
        return
    if explain:
        reason = nimcore.explain(game, " ".join(position), moves, store=store)
        answer, record, text = reason.answer, reason.record(), str(reason)
    else:
        answer = nimcore.lookup(game, " ".join(position), moves, store=store)
        record, text = answer.record(), str(answer)
    if form == "csv":
        record["moves"] = " ".join(move.to for move in answer.moves)
        for role, shares in record.pop("strategies", {}).items():
            record[role] = " ".join(f"{number}={share}" for number, share in shares.items())
    emit(form, record, text)


@click.command("losing")
@options.game
@options.upto("The last heap, or one bound for each pile, such as 15,15,15.")
@click.option("--count", is_flag=True, help="Only how many there are.")
@options.output("Write them here, however many they are: .npy, .csv or .parquet.")
@options.threads
@options.store
@options.output_format("bfile")
def losing_command(
    game: str, upto: str, count: bool, output: str | None, form: str, **given: Any
) -> None:
    """List the safe positions, which the player to move loses.

    Where the order of piles is no matter, each set is listed once, ascending. A file has a
    column for each pile. A b-file numbers the single heaps from 1.

    \b
    Example:
      nimcore losing nim --upto 7,7,7
      nimcore losing race:target=100:max=10 --upto 100
      nimcore losing sub:squares --upto 1000,1000,1000 --count
      nimcore losing wythoff --upto 1e7 --output pairs.npy
    """
    from nimcore.engine.losing import find_losses
    from nimcore.engine.supply import Supply

    rules = nimcore.game(game)
    if (path := output_path(output)) is not STDOUT:
        if count:
            raise BadInput("A count is printed, and has no file. Leave out --count or --output.")
        _write_losses(rules, upto, path, form, **given)
        return
    if form == "bfile" and (count or len(rules.bounds_of_positions(upto)) > 1):
        raise BadInput("A b-file lists single heaps. Give one bound and no --count, or use CSV.")
    with progress_bar(rules.spec, " positions") as progress:
        supply = Supply(progress=progress, **given)
        found = find_losses(rules, upto, supply, progress, count)
    mark = unchecked_mark(supply.checked)
    if count:
        emit(form, {"game": rules.spec, "count": found} | mark, str(found))
    elif form == "json":
        click.echo(to_json({"game": rules.spec, "positions": found} | mark))
    elif form == "csv":
        write_csv(["position"], [{"position": position} for position in found])
    elif form == "bfile":
        if other := next((text for text in found if not text.isdigit()), None):
            raise BadInput(f"A b-file holds numbers, and {other} is none. Use CSV.")
        write_output(STDOUT, (f"{n} {heap}\n".encode() for n, heap in enumerate(found, 1)))
    else:
        for first in range(0, len(found), 1 << 16):
            sys.stdout.write("\n".join(found[first : first + (1 << 16)]) + "\n")


def _write_losses(rules: "nimcore.Game", upto: str, path: Path, form: str, **given: Any) -> None:
    from nimcore.base.jobs import Job
    from nimcore.engine.losing import losing_rows
    from nimcore.engine.supply import Supply
    from nimcore.render.batches import arrow, write_batches

    named = format_of(path, ("npy", "csv", "parquet"), "csv" if form == "csv" else None)
    if form not in ("text", named):
        raise BadInput(
            f"That file would be {named}, and not {form}. Leave out --format or --output."
        )
    if named == "parquet":
        arrow()  # A missing pyarrow must be reported before the work.
    bounds, count = rules.bounds_of_positions(upto), 0

    def batches() -> Iterator[dict[str, Any]]:
        nonlocal count
        for rows in found:
            count += len(rows)
            yield {"pile": rows} if bounds[1:] or named == "npy" else {"heap": rows[:, 0]}

    with progress_bar(rules.spec, " positions") as progress:
        supply = Supply(progress=progress, **given)
        found = losing_rows(rules, bounds, supply, Job(progress))
        facts = {"game": rules.spec, "upto": bounds} | unchecked_mark(supply.checked)
        write_batches(path, named, batches(), facts)
    click.echo(f"Wrote {count:,} losing positions to {path}", err=True)


@click.command("tree")
@options.game
@click.argument("position", nargs=-1, required=True)
@options.count("--depth", "Stop this many moves from the start. Default: no limit.")
@options.output("Write here: .svg, .dot, .json, .csv or .txt.")
@options.store
@options.output_format()
def tree_command(
    game: str, position: tuple[str, ...], output: str | None, form: str, **given: Any
) -> None:
    """Print or draw the game tree, with equal positions merged.

    Each outcome is for the player about to move there.

    \b
    Example:
      nimcore tree nim 1 2 2
      nimcore tree kayles 7 --depth 2 --output tree.svg
    """
    from nimcore.engine.trees import tree, tree_text
    from nimcore.render.trees import tree_dot, tree_svg

    path = output_path(output)
    form = format_of(path, _TREE_FORMATS, form)
    found = tree(game, " ".join(position), **given)
    if form == "text" and path is STDOUT:
        text = tree_text(found, lambda label, outcome: click.style(label, _COLOURS.get(outcome)))
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
        return
    if form == "csv":
        rows = found.record()["nodes"]
        for row in rows:
            row["moves"] = " ".join(move["to"] for move in row["moves"])
        text = csv_text([*_TREE_COLUMNS, *({"probability"} & rows[0].keys())], rows)
    elif form in ("svg", "dot"):
        text = tree_svg(found) if form == "svg" else tree_dot(found)
    else:
        text = (to_json(found.record()) if form == "json" else tree_text(found)) + "\n"
    write_output(path, [text.encode()])
    if path is not STDOUT:
        click.echo(f"Wrote {len(found.nodes):,} positions to {output}.", err=True)
