"""The rules behind the stored `custom:` tables. Any edit here changes their fingerprints."""

from dataclasses import dataclass

import nimcore

STEPS = (1, 3)


@dataclass(frozen=True)
class Dividing(nimcore.HeapRules):
    divisor: int

    def options(self, heap):
        yield from (heap - step for step in STEPS if step <= heap)
        yield heap // self.divisor, heap // (self.divisor + 1)


class Pouring(nimcore.PileRules):
    def options(self, piles):
        first, second = piles
        return [(first - 1, second + 1)] * (first > 0) + [(first, second - 1)] * (second > 0)
