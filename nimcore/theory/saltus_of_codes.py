"""The test that proves a saltus for a hexadecimal or repeating code. See docs/games.md."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from nimcore.base.arrays import Values
from nimcore.theory.periods import Period

# The test is not tried where it would take more steps than this, which is a few seconds.
MAX_STEPS = 2 * 10**9
# What it costs to look at one digit for one heap, however small the arrays.
_DIGIT_STEPS = 10_000
# A larger block lets more options count as rising, so a few are tried.
_BLOCKS_TRIED = 3

Digits = tuple[int, ...]


def code_proves_saltus(prefix: Digits, cycle: Digits, values: Values, candidate: Period) -> bool:
    """Whether exact `values`, which all follow `candidate`, prove that it holds for ever."""
    if len(values) < 3 * candidate.preperiod + 9 * candidate.period:
        return False
    start = values[: candidate.preperiod + candidate.period].tolist()
    defects = [candidate.period * value - candidate.saltus * n for n, value in enumerate(start)]
    spread = 3 * max(defects) - min(defects)
    least_block = 1 << (spread // (2 * candidate.period)).bit_length()
    for doubling in range(_BLOCKS_TRIED):
        test = _Test(prefix, cycle, candidate, least_block << doubling, tuple(start), spread)
        if test.length > len(values) or test.steps > MAX_STEPS:
            return False
        if _passes(test.key):
            return True
    return False


@lru_cache(maxsize=64)
def _passes(key: tuple[Digits, Digits, Period, int, tuple[int, ...], int]) -> bool:
    """Remembered, since a growing table offers the same candidate again and again."""
    test = _Test(*key)
    values = test.continued()
    return test.no_option_ties(values) and test.lower_values_are_options(values)


class _Test:
    """In the docs' letters: `block` is M, `stride` P, `rise` S, `floor` L and `first` N."""

    def __init__(
        self,
        prefix: Digits,
        cycle: Digits,
        candidate: Period,
        block: int,
        start: tuple[int, ...],
        spread: int,
    ) -> None:
        self.key = prefix, cycle, candidate, block, start, spread
        self.prefix, self.cycle, self.candidate, self.block = prefix, cycle, candidate, block
        self.start, self.regular = start, max(candidate.preperiod, 1)
        period, saltus = candidate.period, candidate.saltus
        self.stride = math.lcm(period * block // math.gcd(saltus, block), len(cycle) or 1)
        self.rise = self.stride // period * saltus
        self.floor = (max(start[: self.regular]) | block - 1) + 1
        self.longest_tying_take = spread // saltus
        self.first = 3 * self.regular + 7 * self.stride + len(prefix)
        self.first += self.floor * period // saltus
        self.length = self.first + 2 * self.stride
        costs = [_DIGIT_STEPS + (digit > 3) * self.length * block for digit in prefix + cycle]
        per_heap = sum(costs) + max(costs) * self.length * bool(cycle)
        self.steps = 2 * self.stride * per_heap + self.length**2

    def continued(self) -> Values:
        """The candidate's values, as far as either half of the test looks."""
        count = self.length + 3 * (self.regular + self.stride) + self.longest_tying_take
        folded, gain = self.candidate.fold(np.arange(len(self.start), count))
        start = np.array(self.start, np.int64)
        return np.concatenate([start, start[folded] + gain])

    def takes(self, most: int) -> Iterator[tuple[int, int]]:
        """Each amount up to `most` that a move may take, with its digit."""
        for take in range(most + 1 if self.cycle else min(most + 1, len(self.prefix))):
            past = take - len(self.prefix)
            if digit := self.prefix[take] if past < 0 else self.cycle[past % len(self.cycle)]:
                yield take, digit

    def no_option_ties(self, values: Values) -> bool:
        """No option of any heap has the heap's own value."""
        limit, low = self.regular + self.stride, self.block - 1
        heaps = np.arange(1, limit)
        own = values[heaps]

        def joined(first: Values, second: Values) -> Values:
            return np.asarray((first & ~low) + (second & ~low) + ((first ^ second) & low))

        takes = list(self.takes(self.longest_tying_take))
        if any(digit & 1 and values[take] == 0 for take, digit in takes):
            return False
        if any(digit & 2 and (values[heaps + take] == own).any() for take, digit in takes):
            return False
        splitting = [(take, digit) for take, digit in takes if digit > 3]
        for total in range(2, 2 * limit - 1) if splitting else ():
            smaller = np.arange(max(1, total - limit + 1), total // 2 + 1)
            pairs = np.unique(joined(values[smaller], values[total - smaller]))
            for take, digit in splitting:
                if digit & 4 and values[total + take] in pairs:
                    return False
                if digit & 8:
                    whole = values[heaps + total + take]
                    needed = (whole & ~low) - (own & ~low) + ((whole ^ own) & low)
                    if np.isin(needed, pairs).any():
                        return False
        return True

    def lower_values_are_options(self, values: Values) -> bool:
        """Every heap from `first` on has all lower values as options."""
        close, twins = self._close_pairs(values, 1), self._close_pairs(values, self.regular)
        top = self.floor + 2 * self.rise
        size = max(int(values.max()) | self.block - 1, top) + 1
        for heap in range(self.first, self.length):
            rising, steady, both = np.zeros((3, size), bool)
            for take, digit in self.takes(heap):
                rest, is_repeating = heap - take, take >= len(self.prefix)
                for kind, found in self._options(values, rest, digit, close, twins):
                    is_rising, is_steady = "rising" in kind, is_repeating or "steady" in kind
                    for marks, applies in ((rising, is_rising), (steady, is_steady)):
                        marks[found] |= applies
                    both[found] |= is_rising and is_steady
            needed = steady[: self.floor], both[self.floor : top], rising[top : values[heap]]
            if not all(marks.all() for marks in needed):
                return False
        return True

    def _close_pairs(self, values: Values, least: int) -> Values:
        """[total, x]: two heaps of `least` or more add up to total, and XOR to x, below a block."""
        pairs = np.zeros((self.length, self.block), bool)
        for total in range(2 * least, self.length):
            smaller = np.arange(least, total // 2 + 1)
            xors = values[smaller] ^ values[total - smaller]
            pairs[total, xors[xors < self.block]] = True
        return pairs

    def _options(
        self, values: Values, rest: int, digit: int, close: Values, twins: Values
    ) -> Iterator[tuple[str, Values]]:
        """The values that `digit` can make of `rest` counters, with what their parts make them."""
        if digit & 1 and not rest:
            yield "", values[:1]
        if digit & 2 and rest:
            yield "rising" if rest >= self.regular else "", values[rest : rest + 1]
        if digit & 4:
            yield "", np.flatnonzero(close[rest])
            yield "steady", np.flatnonzero(twins[rest])
            large = np.arange(self.regular, rest)
            other = values[rest - large]
            yield "rising", (values[large] ^ other)[other < self.block]
        if digit & 8 and rest:
            for kind, pairs in (("", close), ("steady", twins)):
                totals, xors = np.nonzero(pairs[:rest])
                found, is_large = values[rest - totals] ^ xors, rest - totals >= self.regular
                yield kind, found[~is_large]
                yield f"{kind} rising", found[is_large]
