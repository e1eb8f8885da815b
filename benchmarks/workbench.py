"""Surveys, statistics and plots against their targets, each run as a user runs it.

python -m benchmarks.workbench [PART...]     parts: octal stats plot
"""

import json
import os
import subprocess
import sys
import tempfile
import time


def run(store, command, status=0):
    """A command's stdout, its seconds and its peak memory in MB. It may exit with `status`."""
    arguments = [sys.executable, "-m", "nimcore", *command.split(), "--store", store]
    began = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) not in (0, status):
        sys.exit(f"This failed: nimcore {command}")
    return output, time.perf_counter() - began, usage.ru_maxrss / 1000


def show(name, figure, target):
    print(f"{name:<52}{figure!s:>28}   target: {target}", flush=True)


def octal(store):
    run(store, "survey 0.6 0.007 0.104 0.77 --upto 2^15")  # compiles
    output, seconds, _ = run(store, "survey 0.??? --upto 2^16 --format json")
    proved = sum(row["proved"] for row in json.loads(output))
    show(f"survey '0.???' --upto 2^16 ({proved} proved)", f"{seconds:.1f} s", "20 s")


def stats(store):
    run(store, "stats 0.6 --upto 2^15")
    output, seconds, _ = run(store, "stats 0.6 --upto 2^21 --format json")
    found = json.loads(output)
    show("stats 0.6 --upto 2^21", f"{seconds:.1f} s", "none")
    for keys, target in (
        (("rare", "last_rare"), [1583, 20627]),
        (("max", "max_at"), [319, 1274955]),
        (("depth", "depth_at", "depth_upto"), "none"),
    ):
        show(f"  {', '.join(keys)}", [found[key] for key in keys], target)


def plot(store):
    run(store, "compute 0.106 --upto 10^8")
    run(store, f"plot 0.106 --upto 10 --output {store}/fonts.png")
    for kind in ("values", "histogram", "rare", "folded"):
        _, seconds, peak = run(store, f"plot 0.106 --upto 10^8 --kind {kind} -o {store}/a.png")
        show(
            f"plot of 10^8 stored values, {kind}", f"{seconds:.1f} s, {peak:.0f} MB", "5 s, 500 MB"
        )


PARTS = {part.__name__: part for part in (octal, stats, plot)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](folder)
