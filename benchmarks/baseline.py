"""nimcore against classic.c, turn about: python -m benchmarks.baseline [--help]"""

import math
import os
import random
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter

import click
import numpy as np

import nimcore

# Each game with the power of two that it runs to.
GROUPS = {
    "sparse": {
        **{"0.106": 26, "0.104": 25, "0.454": 24, "0.054": 24, "0.354": 23, "0.167": 23},
        **{"0.161": 22, "0.034": 21, "0.6": 21, "0.014": 21, "grundy": 21},
    },
    "heavy": {
        **{"0.744": 21, "0.416": 21, "0.364": 21, "0.564": 21, "0.264": 21, "4.007": 21},
        **{"0.064": 20, "0.146": 20, "4.327": 19, "0.007": 19},
    },
    "dense": {"0.135": 17, "0.76": 17, "0.346": 17},
    "squares": {"sub:squares": 22},
}


class Classic:
    def __init__(self, folder):
        self._program, self._values = folder / "classic", folder / "values"
        source = Path(__file__).with_name("classic.c")
        compiler = os.environ.get("CC", "cc")
        subprocess.run([compiler, "-O3", "-march=native", source, "-o", self._program], check=True)

    def run(self, game, upto):
        """Its own timing, which leaves out starting and writing, and its values."""
        command = [self._program, game.removeprefix("sub:"), str(upto), self._values]
        seconds = float(subprocess.check_output(command).split()[0])
        return seconds, np.fromfile(self._values, np.uint16)


def compile_kernels():
    """Between them, these games use every kernel at every width."""
    for game in ("0.106", "0.054", "0.167", "0.161", "0.6"):
        for threads in (1, 2):
            nimcore.tabulate(game, 1 << 18, threads)
    nimcore.tabulate("sub:squares", 1 << GROUPS["squares"]["sub:squares"])


def race(classic, game, upto, thread_counts, rounds=1, use_period=True):
    """The best seconds of classic and of nimcore on each number of threads; the largest value."""
    best = [math.inf] * (1 + len(thread_counts))
    for _ in range(rounds):
        seconds, expected = classic.run(game, upto)
        best[0] = min(best[0], seconds)
        for column, threads in enumerate(thread_counts, 1):
            began = perf_counter()
            values = nimcore.tabulate(game, upto, threads, use_period=use_period)
            best[column] = min(best[column], perf_counter() - began)
            if not np.array_equal(values, expected):
                raise click.ClickException(f"The values of {game} differ.")
    return best, int(expected.max())


def summary(name, ratios):
    """`ratios` has a row for each game, and a column for each number of threads."""
    means = np.exp(np.log(ratios).mean(axis=0))
    return f"{name}: geometric mean {means.round(1)}, worst {np.min(ratios, axis=0).round(1)}"


def random_codes(count, power):
    chance = random.Random(1)
    codes = (chance.choice(["0.{:03o}", "4.{:03o}", "0.{:04o}"]) for _ in range(count))
    return {code.format(chance.randrange(8 ** int(code[-3]))): power for code in codes}


@click.command()
@click.argument("games", nargs=-1)
@click.option("--threads", "thread_counts", multiple=True, type=int, default=(1, 2))
@click.option("--rounds", default=1, help="Turns that each program gets; its best counts.")
@click.option("--power", type=int, help="Run every game to this power of two.")
@click.option("--random", "random_count", default=0, help="Run this many random codes instead.")
def main(games, thread_counts, rounds, power, random_count):
    """Build classic.c, check that its values are nimcore's, and print its time over nimcore's.

    GAMES are codes, or the groups sparse, heavy, dense and squares. With none, all groups run.
    """
    usual = {game: size for group in GROUPS.values() for game, size in group.items()}
    groups = {name: GROUPS[name] for name in games or GROUPS if name in GROUPS}
    if chosen := {game: usual.get(game, 16) for game in games if game not in GROUPS}:
        groups["chosen"] = chosen
    if random_count:
        groups = {"random": random_codes(random_count, 16)}
    compile_kernels()
    print(f"{'game':12}{'upto':>6}{'classic':>10}", *(f"{n:>9} threads" for n in thread_counts))
    with tempfile.TemporaryDirectory() as folder:
        classic = Classic(Path(folder))
        for name, group in groups.items():
            ratios = []
            for game, size in group.items():
                size = power or size
                (theirs, *ours), _ = race(classic, game, 1 << size, thread_counts, rounds)
                ratios.append([theirs / seconds for seconds in ours])
                cells = (f"{seconds:8.4f} s {theirs / seconds:5.1f}x" for seconds in ours)
                print(f"{game:12}  2^{size}{theirs:8.4f} s", *cells, flush=True)
            print(summary(name, ratios), end="\n\n")


if __name__ == "__main__":
    main()
