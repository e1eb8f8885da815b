"""The rules of a game that may split a heap in two, as kernels and theorems need them."""

from typing import NamedTuple


class SplittingCode(NamedTuple):
    """An octal code, from the digit before the point. With `unequal`, the two parts must differ.

    With `ends_in_ones`, the digit 1 follows for ever: any larger heap may be taken whole.
    """

    digits: tuple[int, ...]
    unequal: bool = False
    ends_in_ones: bool = False

    @property
    def singles(self) -> list[int]:
        """The amounts that a move may take and leave one heap."""
        return [take for take, digit in enumerate(self.digits) if digit & 2]

    @property
    def splits(self) -> list[int]:
        """The amounts that a move may take and leave two heaps."""
        return [take for take, digit in enumerate(self.digits) if digit & 4]
