"""Subtraction games on an infinite set, such as the squares. No theorem proves their periods."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, compress, count, takewhile
from operator import mul

from nimcore.base.text import quoted
from nimcore.errors import BadInput
from nimcore.games.heaps import Cut, HeapGame


def _primes() -> Iterator[int]:
    """A sieve in segments, so that the first primes come at once however many are wanted."""
    small: list[int] = []
    start = 2
    while True:
        stop = min(start * start, start + (1 << 20), 4 * start)
        is_prime = bytearray([1]) * (stop - start)
        for prime in takewhile(math.isqrt(stop).__ge__, small):
            first = -start % prime
            is_prime[first::prime] = bytes(len(range(first, stop - start, prime)))
        found = list(compress(range(start, stop), is_prime))
        if start < 1 << 24:  # enough to sieve to 2^48, past any table
            small += found
        yield from found
        start = stop


def _fibonacci() -> Iterator[int]:
    member, following = 1, 2
    while True:
        yield member
        member, following = following, member + following


SETS: dict[str, Callable[[], Iterable[int]]] = {
    "squares": lambda: (n * n for n in count(1)),
    "cubes": lambda: (n**3 for n in count(1)),
    "primes": _primes,
    "fibonacci": _fibonacci,
    "factorials": lambda: accumulate(count(1), mul),
    "triangular": lambda: accumulate(count(1)),
    "powers-of-2": lambda: (1 << n for n in count()),
}


class InfiniteSubtraction(HeapGame):
    is_subtraction = has_fixed_cuts = True

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def spec(self) -> str:
        return f"sub:{self.name}"

    def takes(self) -> Iterator[int]:
        """The set's members, ascending, without end."""
        return iter(SETS[self.name]())

    def in_words(self) -> str:
        return f"Take an amount from one heap that is in the set of {self.name}."

    def cuts(self, heap: int) -> Iterator[Cut]:
        for take in takewhile(heap.__ge__, self.takes()):
            yield Cut(range(take, take + 1), int(take < heap))


def parse(text: str) -> InfiniteSubtraction | None:
    written = re.fullmatch(r"sub(?:traction)? *: *([a-z][^:]*)", text)
    if not written:
        return None
    name = re.sub("[ _]", "-", written[1]).replace("-two", "-2")
    if name not in SETS:
        raise BadInput(
            f"There is no set called {quoted(written[1])}. "
            f"List numbers, as in sub:1,3,4, or use one of: {', '.join(SETS)}."
        )
    return InfiniteSubtraction(name)
