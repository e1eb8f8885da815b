"""The figures by which the literature describes a game's sequence."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.displays import Displayed, html_table, html_text, unchecked_mark, unchecked_note
from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, Progress
from nimcore.base.sizes import Size
from nimcore.engine.supply import Supply, last_heap
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Location
from nimcore.studies.counting import count_hunt, count_table, last_found
from nimcore.studies.depths import QUICK_SPLITS, witness_depth
from nimcore.studies.game_rows import SequenceFigures
from nimcore.theory.peaks import peaks_of
from nimcore.values.hunts import Hunt
from nimcore.values.tables import Table

_PER_LINE = 8
_MOST_LINES = 128
_MOST_PEAKS, _PEAKS_SHOWN = 1 << 12, 3


@dataclass(frozen=True)
class Stats(SequenceFigures, Displayed):
    """Figures over heaps 1 to `upto`; the depth is over heaps 1 to `depth_upto`.

    An outcome-only game has no mask, and only a game that splits heaps in two has a depth.
    """

    zeros: int = 0
    last_zero: int | None = None
    depth: int | None = None
    depth_at: int | None = None
    depth_upto: int | None = None
    histogram: list[int] = field(default_factory=list, repr=False)
    peaks: list[list[int]] | None = field(default=None, repr=False)
    checked: bool = field(default=True, repr=False)

    columns = (
        *("game", "upto", "max", "max_at", "zeros", "last_zero", "mask", "by_parity", "rare"),
        *("last_rare", "depth", "depth_at", "depth_upto", "histogram", "peaks"),
    )

    def record(self, columns: Iterable[str] | None = None) -> dict[str, Any]:
        return super().record(columns) | unchecked_mark(self.checked)

    def __str__(self) -> str:
        if self.max is None:
            return f"{self.game} has no heap to count. Raise --upto."
        lines = [f"  {name:<15}{figure}" for name, figure in self._figures().items()]
        return "\n".join([self._heading(), *lines, *_histogram(self.histogram)])

    def _repr_html_(self) -> str:
        if self.max is None:
            return super()._repr_html_()
        figures = html_table(self._heading(), (), self._figures().items())
        return figures + html_text("\n".join(_histogram(self.histogram)))

    def _heading(self) -> str:
        return f"{self.game}, heaps 1 to {self.upto:,}{unchecked_note(self.checked)}"

    def _figures(self) -> dict[str, str]:
        figures = {"largest value": f"{self.max:,}, first at heap {self.max_at:,}"}
        if earlier := (self.peaks or [])[-1 - _PEAKS_SHOWN : -1]:
            figures["peaks before"] = "; ".join(f"{top:,} at {at:,}" for at, top in earlier[::-1])
        figures["zeros"] = _counted(self.zeros, self.last_zero)
        if self.mask is not None:
            parity = ", with the heap's parity" if self.by_parity else ""
            figures["best mask"] = f"{self.mask} (binary {self.mask:b}){parity}"
            figures["rare heaps"] = _counted(self.rare or 0, self.last_rare)
        if self.depth is not None:
            figures["depth"] = f"{self.depth:,}, first at heap {self.depth_at:,}"
            if self.depth_upto != self.upto:
                figures["depth"] += f" (searched to heap {self.depth_upto:,}; --depth searches all)"
        return figures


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
    if len(starts) > _MOST_LINES:
        lines.append("  and more: --format json has them all")
    return ["Heaps with each value:", *lines]


def stats(
    game: str | Game,
    upto: Size | None = None,
    threads: int | None = None,
    *,
    depth: bool | None = None,
    store: Location = None,
    progress: Progress | None = None,
) -> Stats:
    """Count over heaps 1 to `upto`, computing into the store what it lacks.

    The depth takes a search of its own, by default of some seconds at most. `depth=True` takes
    it over all heaps, and `depth=False` leaves it out. Without `upto`, the count goes as far as
    the game's table or hunt.
    """
    game, supply = parse_game(game), Supply(store, threads, progress)
    holdings = supply.holdings(game)
    hunt = next((held for held in holdings if isinstance(held, Hunt)), None)
    if upto is not None:
        last = last_heap(upto)
    elif holdings:
        last = max(held.upto for held in holdings)
    else:
        raise BadInput(
            f"The store has no table or hunt of {game}. Say how far to count, such as --upto 2^16."
        )
    last_zero = last
    if hunt and hunt.front and last >= len(hunt.prefix) and hunt.table().covers((last,)):
        table, counts, peaks = hunt.table(), count_hunt(hunt, last), hunt.peaks
        if counts.histogram(table)[0] == np.count_nonzero(hunt.prefix[1:] == 0):
            last_zero = len(hunt.prefix) - 1
    else:
        table = supply.sequence(game, last)
        counts = count_table(table, last)
        peaks = _peaks(table, counts.max_at or 0)
    histogram, space, code = counts.histogram(table), counts.space, game.splitting_code
    figures = {"by_parity": False} | counts.figures()
    if space and code and code.splits and depth is not False:
        splits = None if depth else QUICK_SPLITS
        found = witness_depth(table, last, space, splits, Executor(threads), Job(progress))
        figures |= {"depth": found.depth, "depth_at": found.at, "depth_upto": found.upto}
    if histogram and histogram[0]:
        figures["zeros"] = histogram[0]
        figures["last_zero"] = last_found(table, last_zero, lambda _, v: np.flatnonzero(v == 0))
    return Stats(
        game.spec,
        last,
        **figures,
        histogram=histogram,
        checked=table.checked,
        peaks=None if peaks is None else peaks[peaks[:, 0] <= last][-_MOST_PEAKS:].tolist(),
    )


def _peaks(table: Table, upto: int) -> Values | None:
    peaks = None
    for first, values in table.pieces(range(upto + 1)):
        present = values if table.invalid is None else values * (values != table.invalid)
        peaks = peaks_of(present, first, peaks)[-_MOST_PEAKS:]
    return peaks
