"""A splitting game as its kernels see it, and the search of one heap's splits."""

from typing import NamedTuple

import numpy as np

from nimcore.games.splitting import SplittingCode
from nimcore.kernels.runtime.compiling import helper, inlined
from nimcore.kernels.runtime.memory import get
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    count_bits,
    equal_lanes,
    lanes,
    load,
    lowest_bit,
    reverse,
)
from nimcore.theory.sparse_space import SparseSpace


class Rules(NamedTuple):
    digits: Array
    singles: Array  # the amounts that may be taken to leave one heap
    splits: Array  # those that may be taken to leave two
    unequal: int  # 1 if the two must differ
    mask: int = 0  # of the sparse space; 0 where none is in use
    by_parity: int = 0

    @property
    def space(self) -> SparseSpace:
        return SparseSpace(self.mask, bool(self.by_parity), int(self.splits[0]))


def kernel_rules(code: SplittingCode, space: SparseSpace) -> Rules:
    singles, splits = np.array(code.singles, np.int64), np.array(code.splits, np.int64)
    digits = np.array(code.digits, np.uint8)
    return Rules(digits, singles, splits, int(code.unequal), space.mask, int(space.by_parity))


@inlined
def is_common(rules: Rules, heap: int, value: int) -> int:
    flip = rules.by_parity and heap + get(rules.splits, 0)
    return (count_bits(value & rules.mask) + flip) & 1


@inlined
def _hits(values: Array, rest: int, value: int, part: int) -> int:
    larger = reverse(load(values, rest - part - lanes(values) + 1, VECTOR))
    return equal_lanes(load(values, part, VECTOR) ^ larger, value)


@helper
def find_part(values: Array, rest: int, value: int, first: int, last: int) -> int:
    """The least part from `first` to `last` that splits `rest` into heaps worth `value`, or 0."""
    final = last - lanes(values) + 1
    if final < first:
        for part in range(first, last + 1):
            if get(values, part) ^ get(values, rest - part) == value:
                return part
        return 0
    part = first
    while part < final and not _hits(values, rest, value, part):
        part += lanes(values)
    part = min(part, final)
    hits = _hits(values, rest, value, part)
    return part + lowest_bit(hits) if hits else 0
