"""What the engine asks of a kernel for a one-axis table."""

from abc import ABC, abstractmethod
from typing import Any, Self, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# What a grid of 32-bit values holds, while it is computed, where there is no position.
INVALID = 2**32 - 1


class Method(ABC):
    """Extends one table. The values so far are the whole state; the rest is only a cache."""

    @abstractmethod
    def advance(self, values: Array, start: int, stop: int) -> int:
        """Given exact `values[:start]`, make them exact up to some heap at most `stop`.

        Returns that heap, which is `start` only if the next value needs a wider integer type.
        Values from there to `stop` may be left as rubbish.
        """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:  # noqa: B027  most methods hold nothing
        """Release threads."""
