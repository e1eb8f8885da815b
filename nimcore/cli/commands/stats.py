from typing import TYPE_CHECKING, Any

import click

from nimcore.cli import options
from nimcore.cli.output import emit, progress_bar

if TYPE_CHECKING:
    from nimcore.studies import Stats

_PER_LINE = 8
_MOST_LINES = 128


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
    emit(form, found.record(), _text(found))


def _text(found: "Stats") -> str:
    if found.max is None:
        return f"{found.game} has no heap to count. Raise --upto."
    figures = {
        "largest value": f"{found.max:,}, first at heap {found.max_at:,}",
        "zeros": _counted(found.zeros, found.last_zero),
    }
    if found.mask is not None:
        parity = ", with the heap's parity" if found.by_parity else ""
        figures["best mask"] = f"{found.mask} (binary {found.mask:b}){parity}"
        figures["rare heaps"] = _counted(found.rare or 0, found.last_rare)
    if found.depth is not None:
        figures["depth"] = f"{found.depth:,}, first at heap {found.depth_at:,}"
        if found.depth_upto != found.upto:
            figures["depth"] += f" (searched to heap {found.depth_upto:,}; --depth searches all)"
    lines = [f"{found.game}, heaps 1 to {found.upto:,}"]
    lines += [f"  {name:<15}{figure}" for name, figure in figures.items()]
    return "\n".join([*lines, "Heaps with each value:", *_histogram(found.histogram)])


def _counted(count: int, last: int | None) -> str:
    return f"{count:,}, the last at heap {last:,}" if count else "none"


def _histogram(counts: list[int]) -> list[str]:
    starts = range(0, len(counts), _PER_LINE)
    label, width = len(str(starts[-1])), len(str(max(counts)))
    lines = [
        f"  {start:>{label}}:"
        + "".join(f" {n:>{width}}" for n in counts[start : start + _PER_LINE])
        for start in starts[:_MOST_LINES]
    ]
    return lines + ["  and more: --format json has them all"] * (len(starts) > _MOST_LINES)
