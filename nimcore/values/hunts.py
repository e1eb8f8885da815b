"""All that a hunt keeps."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nimcore.base.arrays import Values
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.games.families.grundy import Grundy
from nimcore.games.families.octal import Octal
from nimcore.theory.periods import Period
from nimcore.values.tables import Table

WINDOW_UNIT = 64  # windows are compared a vector at a time


class Waypoint(NamedTuple):
    """The values just before `heap`: enough to compute all later ones."""

    heap: int
    window: Values


class Landmark(NamedTuple):
    """The digest of the greatest window of a stretch, which ends just before `heap`."""

    heap: int
    digest: int


def code_of(game: Game) -> tuple[int, ...]:
    """The digits that the kernels play `game` by."""
    if isinstance(game, Grundy):
        return (4,)
    if isinstance(game, Octal):
        return game.digits
    raise BadInput(
        f"{game} cannot be hunted: a hunt needs a sparse space, and seeks one only in finite "
        "octal codes and Grundy's game. Use `nimcore period`."
    )


@dataclass(frozen=True, eq=False, repr=False)
class Hunt:
    """The exact state of a hunt that has settled heaps 0 to `upto`.

    `histogram`, `max_at` and `rare` speak of heaps 1 to `upto`. No heap past the prefix is rare.
    """

    game: Game
    prefix: Values
    histogram: Values
    max_at: int = 0
    mask: int = 0  # 0 where the prefix shows no sparse space
    by_parity: bool = False
    rare: Values = field(default_factory=lambda: np.zeros(0, np.int64))
    deepest: int = 0  # past the prefix, no witness that was used lay farther back
    gap: int = 0  # the most heaps between waypoints
    waypoints: tuple[Waypoint, ...] = ()  # those between the prefix and the front
    front: Waypoint | None = None  # None until the hunt has left its prefix
    landmarks: tuple[Landmark, ...] = ()
    period: Period | None = None
    unsettled: int | None = None  # the heap that the hunt could not get past
    path: Path | None = None

    def __repr__(self) -> str:
        return f"<hunt of {self.game} to heap {self.upto:,}: {self.period or 'no period proved'}>"

    @property
    def count(self) -> int:
        """How many heaps are settled."""
        return self.front.heap if self.front else len(self.prefix)

    @property
    def upto(self) -> int:
        return self.count - 1

    @property
    def max(self) -> int:
        return int(np.flatnonzero(self.histogram).max(initial=0))

    @property
    def last_rare(self) -> int:
        return int(self.rare[-1]) if len(self.rare) else 0

    @property
    def window(self) -> int:
        """How many values decide the guess for the next heap."""
        return -(-(self.last_rare + len(code_of(self.game))) // WINDOW_UNIT) * WINDOW_UNIT

    @property
    def depth(self) -> int:
        """The largest part that a witness may have: under half of any heap past the prefix."""
        return (len(self.prefix) - len(code_of(self.game)) - 1) // 2

    @property
    def reach(self) -> int:
        """How far back from a heap its witnesses may lie."""
        return self.depth + len(code_of(self.game))

    @property
    def nbytes(self) -> int:
        """The size of the values that are kept."""
        windows = len(self.waypoints) + bool(self.front)
        return self.prefix.nbytes + windows * self.window * self.prefix.itemsize

    def table(self) -> Table:
        """The values: of any heap that the hunt has passed, and with a period of all others."""
        from nimcore.hunts.tables import table_of

        return table_of(self)

    def starts(self) -> list[Waypoint]:
        """Every place that a replay can start from, ascending, the prefix's end first."""
        first = Waypoint(len(self.prefix), self.prefix[-self.window :])
        last = self.waypoints[-1] if self.waypoints else first
        front = [self.front] if self.front and self.front.heap > last.heap else []
        return [first, *self.waypoints, *front]
