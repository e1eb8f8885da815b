"""Periods with a saltus. docs/games.md has the theorems and their proofs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, singledispatch

import numpy as np

from nimcore.base.arrays import Values
from nimcore.games import Game
from nimcore.games.families.codes import Hexadecimal, Repeating
from nimcore.games.families.nim import Nim
from nimcore.games.families.subtraction import AllBut
from nimcore.theory.periods import Period
from nimcore.theory.repeats import earlier_occurrence, least_period, least_preperiod

# A long table is tried in growing prefixes, since the test needs several times its memory.
_FIRST_PREFIX = 1 << 18

# The test of a code is not tried where it would take more steps than this, which is a few seconds.
MAX_STEPS = 2 * 10**9
# Looking at one digit for one heap costs this many steps, however small the arrays are.
_DIGIT_STEPS = 10_000
# The test may pass with a larger block where it fails with a smaller, so a few sizes are tried.
_BLOCKS_TRIED = 3

Digits = tuple[int, ...]


def find_saltus(game: Game, values: Values) -> Period | None:
    """The period with a saltus that `values` show, if the family's theorem proves it."""
    count = _FIRST_PREFIX
    while True:
        candidate = apparent_saltus(values[:count])
        if candidate and _proves_saltus(game, values[:count], candidate):
            return candidate
        if count >= len(values):
            return None
        count *= 8


def apparent_saltus(values: Values) -> Period | None:
    """How the second half of `values` repeats while it climbs. This is no proof."""
    steps = np.subtract(values[1:], values[:-1], dtype=f"i{min(2 * values.itemsize, 8)}")
    start = len(steps) // 2
    if not start or (earlier := earlier_occurrence(steps, start)) is None:
        return None
    period = least_period(steps[earlier:], start - earlier)
    saltus = int(steps[-period:].sum(dtype=np.int64))
    return Period(least_preperiod(steps, period), period, saltus) if saltus > 0 else None


@singledispatch
def _proves_saltus(game: Game, values: Values, candidate: Period) -> bool:
    """Whether `values` prove `candidate`. A family with `has_saltus_theorem` registers its test."""
    return False


@_proves_saltus.register
def _code(game: Hexadecimal | Repeating, values: Values, candidate: Period) -> bool:
    return code_proves_saltus(game.prefix, game.cycle, values, candidate)


@_proves_saltus.register
def _nim(game: Nim, values: Values, candidate: Period) -> bool:
    """A pile reaches all smaller ones, so each is worth one more than the last."""
    return candidate == Period(0, 1, 1)


@_proves_saltus.register
def _all_but(game: AllBut, values: Values, candidate: Period) -> bool:
    """The last values, as many as the largest banned number, and the set of all before them,
    decide what follows."""
    later = len(values) - game.banned.largest
    earlier = later - candidate.period
    if earlier < candidate.preperiod:
        return False
    lifted = np.unique(values[:earlier]).astype(np.int64) + candidate.saltus
    expected = np.concatenate([np.arange(candidate.saltus), lifted])
    return np.array_equal(np.unique(values[:later]), expected)


def code_proves_saltus(prefix: Digits, cycle: Digits, values: Values, candidate: Period) -> bool:
    """Whether exact `values`, which all follow `candidate`, prove that it holds for ever."""
    if len(values) < 3 * candidate.preperiod + 9 * candidate.period:
        return False
    start = values[: candidate.preperiod + candidate.period].tolist()
    defects = [candidate.period * value - candidate.saltus * n for n, value in enumerate(start)]
    spread = 3 * max(defects) - min(defects)
    least_block = 1 << (spread // (2 * candidate.period)).bit_length()
    for doubling in range(_BLOCKS_TRIED):
        test = _CodeTest(prefix, cycle, candidate, least_block << doubling, tuple(start), spread)
        if test.length > len(values) or test.steps > MAX_STEPS:
            return False
        if _passes(test):
            return True
    return False


@lru_cache(maxsize=64)
def _passes(test: "_CodeTest") -> bool:
    """Run the test. Its result is cached, since a growing table offers one candidate many times."""
    values = test.continued()
    return test.no_option_ties(values) and test.lower_values_are_options(values)


@dataclass(unsafe_hash=True)
class _CodeTest:
    """The test that proves a saltus for a hexadecimal or repeating code.

    In the letters of docs/games.md, `block` is M, `stride` P, `rise` S, `floor` L and `first` N.
    """

    prefix: Digits
    cycle: Digits
    candidate: Period
    block: int
    start: tuple[int, ...]
    spread: int

    def __post_init__(self) -> None:
        prefix, cycle, block = self.prefix, self.cycle, self.block
        period, saltus = self.candidate.period, self.candidate.saltus
        self.regular = max(self.candidate.preperiod, 1)
        self.stride = math.lcm(period * block // math.gcd(saltus, block), len(cycle) or 1)
        self.rise = self.stride // period * saltus
        self.floor = (max(self.start[: self.regular]) | block - 1) + 1
        self.longest_tying_take = self.spread // saltus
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
        """Whether no option of any heap has the heap's own value."""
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
        """Whether every heap from `first` on has all lower values as options."""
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
        """Cell [total, x] says whether two heaps of `least` or more add up to total and have
        values that XOR to x. Only each x below `block` is kept."""
        pairs = np.zeros((self.length, self.block), bool)
        for total in range(2 * least, self.length):
            smaller = np.arange(least, total // 2 + 1)
            xors = values[smaller] ^ values[total - smaller]
            pairs[total, xors[xors < self.block]] = True
        return pairs

    def _options(
        self, values: Values, rest: int, digit: int, close: Values, twins: Values
    ) -> Iterator[tuple[str, Values]]:
        """The values of the options that `digit` makes of `rest` counters, in groups.

        Each group is labelled "rising", "steady", both or neither, as docs/games.md defines them.
        """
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
