"""The threads of one computation.

Kernels release the GIL and run on a pool of our own, because Numba's threading layers are not
safe under fork or concurrent callers.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")


class Team:
    """The calling thread, as member 0, and others that start when they are first needed."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool: ThreadPoolExecutor | None = None

    def hands(self, *limits: int) -> int:
        """How many members to use for work that can keep at most so many busy."""
        return max(min(self.size, *limits), 1)

    def run(self, work: Callable[[int], Result], members: int) -> list[Result]:
        """Call `work(member)` on that many members at once, and wait for all of them."""
        if members == 1:
            return [work(0)]
        self._pool = self._pool or ThreadPoolExecutor(self.size - 1, "nimcore")
        others = [self._pool.submit(work, member) for member in range(1, members)]
        try:
            mine = work(0)
        finally:
            wait(others)
        return [mine, *(other.result() for other in others)]

    def dismiss(self) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None
