import sys
from typing import Any

import click

from nimcore.cli import options, statuses
from nimcore.cli.output import emit, progress_bar


@click.command("compare")
@options.game
@options.games("other", nargs=1)
@click.option("--upto", metavar="N", help="The last heap. Default: 2^16, or the whole file.")
@options.threads
@options.store
@options.output_format()
def command(game: str, form: str, **given: Any) -> None:
    """Find the first difference from another game or from a file.

    The file may be an OEIS b-file, CSV or a plain list of values; - is stdin. The exit status
    is 1 if they differ.

    \b
    Example:
      nimcore compare 0.161 0.36 --upto 1000
      nimcore compare kayles b002186.txt
    """
    from nimcore.studies import compare

    with progress_bar(str(game)) as progress:
        found = compare(game, progress=progress, **given)
    emit(form, found.record(), str(found))
    if not found.equal:
        sys.exit(statuses.FAILED)
