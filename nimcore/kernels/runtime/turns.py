"""How threads share a sequence in which each value needs all those before it.

They take blocks of heaps in turn. Each prepares its block from the values known so far, then
finishes it once the blocks before it are done. A thread that waits too long does the late block
itself: both write the same values, so nobody is held up by a thread that has lost its core.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nimcore.kernels.runtime.compiling import inlined
from nimcore.kernels.runtime.memory import aligned_zeros, announce, get, observe, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.team import Team

_DONE, _HALTED = 0, 1
# After it has taken over a late block, a thread does this many more without waiting.
_BLOCKS_ALONE = 64


class Turn(NamedTuple):
    start: int
    member: int
    members: int
    shared: Array
    alone: Array  # one cell: the blocks left to do without waiting


def take_turns(team: Team, members: int, start: int, work: Callable[[Turn], int]) -> int:
    """Run `work` on each member. Each returns a heap below which all values are exact."""
    shared = aligned_zeros(2, np.int64)
    shared[_DONE] = start

    def take(member: int) -> int:
        return work(Turn(start, member, members, shared, aligned_zeros(1, np.int64)))

    return max(team.run(take, members))


@inlined
def next_block(turn: Turn, size: int, stop: int) -> tuple[int, int]:
    """The first heap not yet known, and this thread's next block: `stop` or more if none."""
    known = observe(turn.shared, _DONE)
    if observe(turn.shared, _HALTED):
        return known, stop
    if turn.members == 1 or get(turn.alone, 0):
        put(turn.alone, 0, max(get(turn.alone, 0) - 1, 0))
        return known, known
    return known, known + (turn.start + turn.member * size - known) % (turn.members * size)


@inlined
def await_turn(turn: Turn, block: int, steps: int) -> bool:
    """Whether `block`, which took about `steps` to prepare, is the next to finish."""
    patience = 4 * turn.members * steps
    while patience and observe(turn.shared, _DONE) < block and not observe(turn.shared, _HALTED):
        patience -= 1
    if not patience:
        put(turn.alone, 0, _BLOCKS_ALONE)
    return observe(turn.shared, _DONE) == block


@inlined
def finish(turn: Turn, heap: int) -> None:
    announce(turn.shared, _DONE, heap)


@inlined
def halt(turn: Turn) -> None:
    announce(turn.shared, _HALTED, 1)
