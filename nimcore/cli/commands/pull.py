from functools import partial
from typing import Any

import click

import nimcore
from nimcore.cli import options
from nimcore.cli.arrivals import report_arrivals


@click.command("pull")
@click.argument("url")
@options.games("games")
@options.deep
@click.option("--timeout", metavar="TIME", default="60s", show_default=True, help="For each reply.")
@options.store
@options.output_format()
def command(form: str, **given: Any) -> None:
    """Copy games from a nimcore server, by default all that it has.

    Each file is verified as by `import`. What the store has is skipped, and a download that
    broke off goes on where it was.

    \b
    Example:
      nimcore pull http://127.0.0.1:8000
      nimcore pull http://127.0.0.1:8000 kayles 0.161
    """
    report_arrivals("pull", partial(nimcore.pull, **given), form)
