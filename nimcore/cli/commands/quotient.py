import sys
from typing import Any

import click

import nimcore
from nimcore.cli import options, statuses
from nimcore.cli.output import emit, progress_bar


@click.command("quotient")
@options.game
@click.option("--upto", metavar="N", help="Give the quotient of the heaps up to this one.")
@options.time
@options.store
@options.output_format()
def command(game: str, form: str, **given: Any) -> None:
    """Solve a heap game in misère play.

    It builds the misère quotient into the store, heap by heap, until its period is proved. The
    exit status is 3 if none is. A quotient may be infinite, so without --time it gives up after
    about 30 s of work. It keeps what it has reached, and the next run goes on from there.

    \b
    Example:
      nimcore quotient kayles
      nimcore quotient 0.07 --upto 24
    """
    rules = nimcore.game(game)
    with progress_bar(rules.spec) as progress:
        found = nimcore.quotient(rules, progress=progress, **given)
    record = found.full_record() if form == "json" else found.record()
    emit(form, record, str(found) if form == "text" else "")
    if not found.proved:
        sys.exit(statuses.NOT_KNOWN)
