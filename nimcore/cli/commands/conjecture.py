from typing import Any

import click

import nimcore
from nimcore.cli import options
from nimcore.cli.output import emit, progress_bar


@click.command("conjecture")
@options.game
@options.upto("The last heap. With --row, a bound for each of two piles, such as 10,5000.")
@options.count("--row", "The size of the first of two piles.")
@options.threads
@options.store
@options.output_format()
def command(game: str, form: str, **given: Any) -> None:
    """Say what the values seem to do. It proves nothing.

    It gives the apparent period and saltus, or else the shifts under which the values nearly
    repeat. No answer ever rests on them. Values that the store lacks are computed into it.

    \b
    Example:
      nimcore conjecture 0.209 --upto 1000
      nimcore conjecture wythoff --upto 10,5000 --row 7
    """
    with progress_bar(str(game)) as progress:
        found = nimcore.conjecture(game, progress=progress, **given)
    record = found.record()
    if form == "csv":
        figures = dict.fromkeys(("preperiod", "period", "saltus", "repeats"))
        figures |= record.pop("apparent") or {}
        record |= {f"apparent_{name}": figure for name, figure in figures.items()}
        record["near"] = " ".join(f"{near.period}={near.agreement}" for near in found.near)
    emit(form, record, str(found))
