"""A user's heap game, tabulated by a plain mex over its options."""

from time import perf_counter

import numpy as np

from nimcore.games.custom import HeapRules
from nimcore.kernels.runtime.method import Array, Method

_SLICE_SECONDS = 0.1


class PlainMethod(Method):
    def __init__(self, rules: HeapRules) -> None:
        self._rules = rules
        self._known: list[int] = []

    def advance(self, values: Array, start: int, stop: int) -> int:
        known, widest = self._known, np.iinfo(values.dtype).max
        known += values[len(known) : start].tolist()
        deadline = perf_counter() + _SLICE_SECONDS
        for heap in range(start, stop):
            seen = set()
            for parts in self._rules.heap_options(heap):
                total = 0
                for part in parts:
                    total ^= known[part]
                seen.add(total)
            value = 0
            while value in seen:
                value += 1
            if value > widest:
                return heap
            values[heap] = value
            known.append(value)
            if perf_counter() > deadline:
                return heap + 1
        return stop
