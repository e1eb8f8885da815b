import sys
from typing import Any

import click

import nimcore
from nimcore.cli import options, statuses
from nimcore.cli.output import emit, progress_bar
from nimcore.render.records import period_record


@click.command("hunt")
@options.game
@click.option("--upto", metavar="N", help="Stop at this heap. Default: go on until a period.")
@options.time
@options.threads
@click.option("--prefix", metavar="N", help="Keep at least the first N values. Default: 2^20.")
@click.option(
    "--gap", metavar="N", help="The most heaps between waypoints. Default: a second's work."
)
@click.option("--memory", metavar="BYTES", help="Such as 8G. Default: half of the machine's.")
@click.option("--disk", metavar="BYTES", help="Such as 20G. Default: half of what is free.")
@options.store
@options.output_format()
def command(game: str, upto: str | None, form: str, **given: Any) -> None:
    """Look for a period without keeping the values.

    For octal games with a sparse space, and Grundy's game. A hunt needs under 1 GB at any heap.
    Stop it when you like: the same command goes on from the last checkpoint. The period and the
    preperiod are proved, and the least ones. The exit status is 3 if none is proved.

    \b
    Example:
      nimcore hunt 0.454
      nimcore hunt 0.106 --time 10m
    """
    from nimcore.hunts import hunt

    rules = nimcore.game(game)
    with progress_bar(rules.spec) as progress:
        found = hunt(rules, upto, progress=progress, **given)
    text = f"{rules}: {found.period or f'no period is proved by heap {found.upto:,}.'}"
    if not found.period and found.unsettled is None:
        is_at_end = upto is not None and found.upto >= rules.bounds(upto)[0]
        text += " Try a larger --upto." if is_at_end else " Run again to go on."
    record = period_record(rules.spec, found.period) | {
        "upto": found.upto,
        "max": found.max,
        "max_at": found.max_at,
        "rare": len(found.rare) if found.mask else None,
        "last_rare": found.last_rare if found.mask else None,
        "deepest": found.deepest,
        "unsettled": found.unsettled,
        "path": str(found.path),
    }
    if form == "json":
        record["histogram"] = found.histogram.tolist()
    emit(form, record, text)
    if not found.period:
        sys.exit(statuses.NOT_KNOWN)
