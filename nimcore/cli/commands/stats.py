from typing import Any

import click

from nimcore.cli import options
from nimcore.cli.output import emit, progress_bar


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
def command(game: str, form: str, **given: Any) -> None:
    """Count the values, zeros and rare heaps of a game.

    All figures are over heaps 1 to N. What the store lacks is computed into it.

    \b
    Example:
      nimcore stats 0.6 --upto 2^16
    """
    from nimcore.studies import stats

    with progress_bar(game) as progress:
        found = stats(game, progress=progress, **given)
    emit(form, found.record(), str(found))
