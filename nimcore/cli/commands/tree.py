import os

import click

from nimcore.base.outputs import STDOUT, format_of, output_path, write_output
from nimcore.cli import options
from nimcore.render.records import to_json
from nimcore.render.rows import csv_text

_COLOURS: dict[str | None, str] = {"win": "bright_blue", "loss": "yellow"}
_COLUMNS = ("position", "outcome", "grundy", "depth", "cut", "moves")
_FORMATS = ("text", "json", "csv", "svg", "dot")


@click.command("tree")
@options.game
@click.argument("position", nargs=-1, required=True)
@options.count("--depth", "Stop this many moves from the start. Default: no limit.")
@options.output("Write here: .svg, .dot, .json, .csv or .txt.")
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
    from nimcore.answers.trees import tree_text
    from nimcore.engine.trees import tree
    from nimcore.render.trees import tree_dot, tree_svg

    path = output_path(output)
    form = format_of(path, _FORMATS, form)
    found = tree(game, " ".join(position), depth, store=store)
    if form == "text" and path is STDOUT:
        text = tree_text(found, lambda label, outcome: click.style(label, _COLOURS.get(outcome)))
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
        return
    if form == "csv":
        rows = found.record()["nodes"]
        for row in rows:
            row["moves"] = " ".join(move["to"] for move in row["moves"])
        text = csv_text([*_COLUMNS, *({"probability"} & rows[0].keys())], rows)
    elif form in ("svg", "dot"):
        text = tree_svg(found) if form == "svg" else tree_dot(found)
    else:
        text = (to_json(found.record()) if form == "json" else tree_text(found)) + "\n"
    write_output(path, [text.encode()])
    if path is not STDOUT:
        click.echo(f"Wrote {len(found.nodes):,} positions to {output}.", err=True)
