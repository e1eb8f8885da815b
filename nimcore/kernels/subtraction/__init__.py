"""Subtraction games."""

from collections.abc import Sequence

from nimcore.kernels.runtime.method import Method
from nimcore.kernels.subtraction.runs import RunsOfMoves
from nimcore.kernels.subtraction.scattered import ScatteredMoves
from nimcore.kernels.subtraction.short import LONGEST_MOVE, ShortMoves

# Sliding along a run costs about as much as marking this many moves.
_MOVES_PER_RUN = 24


def finite_method(runs: Sequence[range], threads: int) -> Method:
    """The method for the moves in `runs`, which ascend."""
    if all(run.stop <= LONGEST_MOVE + 1 for run in runs):
        return ShortMoves(runs)
    if sum(run.stop - run.start for run in runs) > _MOVES_PER_RUN * (len(runs) + 1):
        return RunsOfMoves(runs)
    return ScatteredMoves((take for run in runs for take in run), threads)
