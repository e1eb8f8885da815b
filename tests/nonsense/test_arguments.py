"""Each argument of each public function, given what it cannot use."""

import inspect
from contextlib import suppress

import numpy as np
import pytest

import nimcore

GAME = "sub:1,2"
CALLS = {
    "compare": {"game": GAME, "other": "sub:1-3", "upto": 9},
    "compute": {"game": GAME, "upto": 9},
    "explain": {"game": "nim", "position": "1,2"},
    "hunt": {"game": "0.77", "upto": 9},
    "load": {"game": GAME},
    "lookup": {"game": "nim", "position": "1,2"},
    "losing": {"game": GAME, "upto": 9},
    "period": {"game": GAME, "upto": 9},
    "standard_form": {"game": "0.07"},
    "stats": {"game": GAME, "upto": 9},
    "survey": {"games": GAME, "upto": 9},
    "tabulate": {"game": GAME, "upto": 9},
    "tree": {"game": "nim", "position": "1,2"},
    "verify": {},
}
# Hooks are Python's to judge, and a cluster has tests of its own.
UNCHECKED = {"progress", "checked", "standing", "client", "scheduler"}
NONSENSE = [-1, 0, 2.5, float("nan"), "", "\0", b"3", [], [[1]], {}, object(), np.zeros((1, 1))]


@pytest.mark.parametrize("name", CALLS)
def test_no_other_exception_escapes(name):
    function, sound = getattr(nimcore, name), CALLS[name]
    nimcore.compute(GAME, 9)
    function(**sound)
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name in UNCHECKED or "bool" in str(parameter.annotation):
            continue
        for nonsense in NONSENSE:
            with suppress(nimcore.NimcoreError):
                function(**sound | {parameter.name: nonsense})
        with pytest.raises(nimcore.BadInput):
            function(**sound | {parameter.name: -1.5})
