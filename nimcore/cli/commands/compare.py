import sys
from typing import TYPE_CHECKING, Any

import click

from nimcore.cli import options, statuses
from nimcore.cli.output import emit, progress_bar

if TYPE_CHECKING:
    from nimcore.studies import Comparison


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
    emit(form, found.record(), _text(found))
    if not found.equal:
        sys.exit(statuses.FAILED)


def _text(found: "Comparison") -> str:
    both = f"{found.game} and {found.other}"
    start = f" {found.other} starts at heap {found.first:,}." if found.first else ""
    if found.equal:
        return f"{both} agree on heaps {found.first:,} to {found.upto:,}.{start}"
    ours, theirs = ("no value" if v is None else v for v in (found.value, found.other_value))
    text = (
        f"{both} first differ at heap {found.first_difference:,}: {ours} against {theirs}.{start}"
    )
    if found.shift:
        moved = f"n {'+' if found.shift > 0 else '-'} {abs(found.shift)}"
        text += (
            f"\nThey are shifted cousins as far as compared: "
            f"heap n of {found.other} has the value of heap {moved} of {found.game}."
        )
    return text
