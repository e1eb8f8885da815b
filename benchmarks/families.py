"""The other families against their targets: python -m benchmarks.families"""

import random
import tempfile
from time import perf_counter

import nimcore

# The spec, the bounds, small bounds that compile the same kernel, and the seconds allowed.
TABLES = [
    ("0.F6", 20_000, 10, 30),
    ("wythoff", (1000, 1000), (300, 300), 1),
    ("minim", "4x4", "2x2", 2),
    ("minim", "5x5", "2x2", 60),
    ("minim:misere", "5x5", "2x2", 60),
    ("coin:mover=1,2:other=1-3", (30,) * 4, 20, 60),
    ("coin:mover=1,4:other=1,4", (30,) * 4, 20, 60),
    ("coin:mover=1,3,7:other=1,2,6", (30,) * 4, 20, 60),
    ("coin:mover=1,4:other=1,4:random", (30,) * 4, 20, 60),
]
LOOKUPS_A_SECOND = 20_000


def timed(work, *arguments):
    began = perf_counter()
    work(*arguments)
    return perf_counter() - began


def look_up(spec, positions, store):
    for position in positions:
        store.lookup(spec, position)


def main():
    for spec, bounds, small, allowed in TABLES:
        nimcore.tabulate(spec, small)
        seconds = timed(nimcore.tabulate, spec, bounds)
        print(f"{spec} to {bounds}: {seconds:.3f} s (target: {allowed} s)", flush=True)
    chance = random.Random(1)
    positions = [
        ",".join(str(chance.randrange(100)) for _ in range(chance.randint(1, 3)))
        for _ in range(40_000)
    ]
    with tempfile.TemporaryDirectory() as folder:
        store = nimcore.Store(folder)
        store.period("kayles")
        for spec in ("kayles", "nim"):
            rate = len(positions) / timed(look_up, spec, positions, store)
            print(f"{spec}, 1 to 3 heaps below 100: {rate:,.0f} a second", end=" ")
            print(f"(target: {LOOKUPS_A_SECOND:,})")


if __name__ == "__main__":
    main()
