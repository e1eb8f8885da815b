"""What nimcore adds to Numba, for compiled rules."""

import gc
import math
import weakref
from types import ModuleType

import numba
import numpy as np

import nimcore
from nimcore.kernels.rules.translation import Translation

neighbour = ModuleType("neighbour")
exec("TAKES = [1, 5]\ndef left(heap, take):\n    return max(heap - take, 0)", vars(neighbour))


def arithmetic(number):
    size, power = abs(number), pow(number, abs(number), 3_000_000_019)
    return math.isqrt(size), number.bit_length(), number.bit_count(), power, pow(number, 0, 1)


def test_integers_behave_as_pythons():
    roots = [0, 1, 2, 3, 2**26 + 1, 94_906_267, 2**31, math.isqrt(2**63 - 1)]
    numbers = [root**2 + step for root in roots for step in (-1, 0, 1)] + [2**63 - 1, -77]
    assert list(map(numba.njit(arithmetic), numbers)) == list(map(arithmetic, numbers))


class Neighbourly(nimcore.HeapRules):
    compiled, large = True, np.arange(200_000) % 7 + 1

    def options(self, heap):
        for take in neighbour.TAKES:
            yield neighbour.left(heap, take + self.large[heap])
        yield heap - math.isqrt(heap)


def test_a_module_of_the_users_is_compiled_and_large_arrays_outlive_the_compiler(monkeypatch):
    copies, constant = [], Translation.constant

    def watched(self, thing):
        made = constant(self, thing)
        copies.extend([weakref.ref(made)] if thing is Neighbourly.large else [])
        return made

    monkeypatch.setattr(Translation, "constant", watched)
    game, values = Neighbourly(), [0]
    for heap in range(1, 501):
        values.append(min({*range(4)} - {values[left] for left in game.options(heap)}))
    assert nimcore.tabulate(game, 500).tolist() == values
    gc.collect()
    assert [copy() is not None for copy in copies] == [True]
