"""The kernels as compiled for other processors, and with every access checked."""

import os
import subprocess
import sys
from pathlib import Path

from llvmlite import binding

from tests.kernels.awkward import digests

CHECKED = {"NUMBA_BOUNDSCHECK": "1"}
STRAY = """
import numpy as np
from nimcore.kernels.splitting import scans
from nimcore.kernels.runtime.compiling import kernel
scan = kernel(scans.find_part.py_func)
assert scan(np.zeros(200, np.uint8), 200, 1, 1, 100) == 0
print("inside")
scan(np.zeros(199, np.uint8), 200, 1, 1, 100)
"""


def run(arguments, variables):
    options = {"cwd": Path(__file__).parents[2], "capture_output": True, "text": True}
    return subprocess.run([sys.executable, *arguments], env=os.environ | variables, **options)


def check(extent, variables):
    done = run(["-m", "tests.kernels.awkward", extent], variables)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == list(digests(extent == "thorough"))


def test_no_access_strays_and_avx2_gives_the_same_values():
    has_avx2 = binding.get_host_cpu_features().get("avx2")
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""} if has_avx2 else {}
    check("thorough", CHECKED | avx2)


def test_a_generic_processor_gives_the_same_values():
    check("quick", {"NUMBA_CPU_NAME": "generic"})


def test_the_check_sees_a_load_one_byte_too_far():
    done = run(["-c", STRAY], CHECKED)
    assert done.stdout == "inside\n" and "IndexError" in done.stderr
