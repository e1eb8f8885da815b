from typing import Any

import click

from nimcore.cli import options
from nimcore.cli.output import emit, progress_bar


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
def command(game: str, output: str, form: str, **given: Any) -> None:
    """Draw a game's values.

    What the store lacks is computed into it. It needs: pip install 'nimcore[plot]'

    \b
    Example:
      nimcore plot 0.16 --upto 2^20 --output values.png
      nimcore plot kayles --upto 240 --kind folded --output kayles.svg
    """
    from nimcore.games import game as parse_game
    from nimcore.plots import plot

    rules = parse_game(game)
    with progress_bar(rules.spec) as progress:
        plot(rules, output=output, progress=progress, **given)
    emit(form, {"game": rules.spec, "path": output}, f"Wrote {output}")
