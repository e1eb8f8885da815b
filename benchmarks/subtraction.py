"""Subtraction games against subtraction.c, each run as a whole process from an empty store.

python -m benchmarks.subtraction [PART...]
parts: records threads rows sieve far sums family hunt
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.workbench import run, show


def fresh(command):
    with tempfile.TemporaryDirectory() as store:
        return run(store, command)


def classic(*runs):
    """What subtraction.c prints for each of `runs`: its seconds, then its results."""
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "subtraction"), Path(__file__).with_suffix(".c")
        compiler = os.environ.get("CC", "cc")
        subprocess.run([compiler, "-O3", "-march=native", source, "-o", program], check=True)
        printed = [subprocess.check_output([program, *given.split()]) for given in runs]
    return [list(map(json.loads, line.split())) for line in printed]


def records():
    fresh("survey subsets:1-10 --records")  # compiles
    output, one, _ = fresh("survey subsets:1-24 --records --jobs 1 --format json")
    theirs = classic(*(f"records {largest}" for largest in range(1, 25)))
    ours = [
        [row[key] for key in ("sets", "period", "outcome_period")] for row in json.loads(output)
    ]
    assert ours == [figures for _, *figures in theirs]
    seconds = sum(figures[0] for figures in theirs)
    show("survey subsets:1-24 --records, 1 thread", f"{one:.2f} s", f"{seconds:.1f} s of C / 3")


def threads():
    fresh("survey subsets:1-10 --records")
    for last, rounds in ((10, 2), (24, 2), (26, 1)):
        command = f"survey subsets:1-{last} --records"
        times = [[fresh(f"{command} --jobs {jobs}")[1] for jobs in (1, 2)] for _ in range(rounds)]
        one, two = map(min, zip(*times, strict=True))
        figure = f"{one:.2f} s, {two:.2f} s: {one / two:.2f}"
        show(f"{command}, 1 and 2 threads", figure, 1.8 if last == 24 else "none")


def rows():
    fresh("survey subsets:1-10")
    for form in ("text", "csv", "json"):
        _, seconds, peak = fresh(f"survey subsets:1-16 --jobs 1 --format {form}")
        show(f"survey subsets:1-16, {form}", f"{seconds:.2f} s, {peak:.0f} MB", "3 s")


def sieve():
    fresh("compute sub:squares:outcomes --upto 2^21")
    output, seconds, _ = fresh("losing sub:squares --upto 2^27 --count --threads 1")
    ((theirs, count),) = classic(f"sieve {2**27}")
    assert int(output) == count
    show(
        "losing sub:squares --upto 2^27 --count, 1 thread",
        f"{seconds:.2f} s",
        f"{theirs:.1f} s of C / 3",
    )


def far():
    fresh("compute sub:squares:outcomes --upto 2^21")
    with tempfile.TemporaryDirectory() as store:
        _, seconds, peak = run(store, "compute sub:squares:outcomes --upto 2^30 --threads 2")
        show("sub:squares:outcomes to 2^30, 2 threads", f"{seconds:.1f} s, {peak:.0f} MB", "60 s")
        for upto, target in ((104_857_942, 358_248), (2**30, "none")):
            output, _, _ = run(store, f"losing sub:squares --upto {upto} --count")
            show(f"  losing heaps to {upto:,}", int(output), target)


def sums():
    command = "losing sub:squares --upto 100000,100000,100000 --count"
    fresh(command)
    output, seconds, _ = fresh(command)
    assert int(output) == 2_586_528_661_783
    show("losing sums of three heaps of sub:squares", f"{seconds:.2f} s", "2 s")


def family():
    output, seconds, _ = fresh("survey sub:s,4s,12s+1,16s+1:s=1-26 --upto 2^21 --format json")
    periods = [56 * s**3 + 52 * s**2 + 9 * s + 1 for s in range(1, 27)]
    assert [row["period"] for row in json.loads(output)] == periods
    show("survey sub:s,4s,12s+1,16s+1:s=1-26", f"{seconds:.2f} s", "none")


def hunt():
    command = "hunt sub:7,32,38,63,70 --format json"
    fresh(command)
    output, seconds, _ = fresh(command)
    assert [json.loads(output)[key] for key in ("preperiod", "period")] == [305, 13_443_110]
    show("hunt sub:7,32,38,63,70", f"{seconds:.2f} s", "2 s")


PARTS = {part.__name__: part for part in (records, threads, rows, sieve, far, sums, family, hunt)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
