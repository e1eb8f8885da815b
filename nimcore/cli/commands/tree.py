import os
from pathlib import Path

import click

from nimcore.base.text import quoted
from nimcore.cli import options
from nimcore.cli.output import write_csv
from nimcore.errors import BadInput
from nimcore.render.records import to_json

_COLOURS: dict[str | None, str] = {"win": "bright_blue", "loss": "yellow"}
_COLUMNS = ("position", "outcome", "grundy", "depth", "cut", "moves")
_SUFFIXES = (".svg", ".dot", ".gv", ".json", ".txt")


@click.command("tree")
@options.game
@click.argument("position", nargs=-1, required=True)
@options.count("--depth", "Stop this many moves from the start. Default: no limit.")
@click.option("--output", "-o", metavar="FILE", help=f"Write to a file: {', '.join(_SUFFIXES)}.")
@options.store
@options.output_format()
def command(
    game: str,
    position: tuple[str, ...],
    depth: int | None,
    output: str | None,
    store: str | None,
    form: str,
) -> None:
    """Print or draw the game tree, with equal positions merged.

    Each outcome is for the player about to move there.

    \b
    Example:
      nimcore tree nim 1 2 2
      nimcore tree kayles 7 --depth 2 --output tree.svg
    """
    from nimcore.base.atomic import reporting
    from nimcore.engine.trees import tree
    from nimcore.render.trees import tree_dot, tree_svg, tree_text

    suffix = "" if output is None else Path(output).suffix.lower()
    if output is not None and suffix not in _SUFFIXES:
        raise BadInput(f"A tree cannot be saved as {quoted(output)}. Use {', '.join(_SUFFIXES)}.")
    found = tree(game, " ".join(position), depth, store=store)
    if output is not None:
        if suffix == ".json":
            text = to_json(found.record()) + "\n"
        elif suffix == ".txt":
            text = tree_text(found) + "\n"
        else:
            text = tree_svg(found) if suffix == ".svg" else tree_dot(found)
        with reporting(f"write {output}"):
            Path(output).write_text(text, encoding="utf-8")
        click.echo(f"Wrote {len(found.nodes):,} positions to {output}.", err=True)
    elif form == "json":
        click.echo(to_json(found.record()))
    elif form == "csv":
        rows = found.record()["nodes"]
        for row in rows:
            row["moves"] = " ".join(move["to"] for move in row["moves"])
        write_csv([*_COLUMNS, *({"probability"} & rows[0].keys())], rows)
    else:
        text = tree_text(found, lambda label, outcome: click.style(label, _COLOURS.get(outcome)))
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
