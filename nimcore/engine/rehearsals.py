"""Compiling kernels ahead of time, by running small jobs that call them in other processes.

Numba compiles one kernel at a time in a process, so only more processes can use more cores.
"""

import gc
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from nimcore.base.jobs import Job
from nimcore.errors import NimcoreError

# A job that is run only for the kernels that it calls. It must be possible to pickle it.
Rehearsal: TypeAlias = Callable[[], object]

# While this environment variable is set, even the smallest table is made by its kernel.
ALWAYS_COMPILE = "NIMCORE_ALWAYS_COMPILE"
_POLL_SECONDS = 0.2


@contextmanager
def rehearsing(rehearsals: Sequence[Rehearsal], processes: int) -> Iterator[Callable[[Job], None]]:
    """Start the `rehearsals`, and give a function that waits for them. Leaving ends them."""
    with ExitStack() as held:
        folder = Path(held.enter_context(TemporaryDirectory(prefix="nimcore-")))
        (folder / "rehearsals").write_bytes(pickle.dumps(rehearsals))
        workers = [held.enter_context(_worker(folder, number)) for number in range(processes)]

        def wait(job: Job) -> None:
            for number, worker in enumerate(workers):
                while worker.poll() is None:
                    with suppress(subprocess.TimeoutExpired):
                        worker.wait(_POLL_SECONDS)
                    job.report(len(list(folder.glob("*.done"))), len(rehearsals))
                if worker.returncode:
                    said = (folder / f"{number}.log").read_text(errors="replace").splitlines()
                    cause = said[-1] if said else f"it ended with status {worker.returncode}"
                    raise NimcoreError(f"A process that was compiling kernels failed: {cause}")

        yield wait


@contextmanager
def _worker(folder: Path, number: int) -> Iterator[subprocess.Popen[bytes]]:
    variables = {"PYTHONPATH": os.pathsep.join(sys.path), ALWAYS_COMPILE: "1"}
    with (folder / f"{number}.log").open("wb") as log:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, folder],
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
        )
    try:
        yield worker
    finally:
        worker.kill()
        worker.wait()


def _work(folder: Path) -> None:
    """Run each rehearsal that no other worker has taken, with an empty store of its own."""
    logging.disable()
    gc.set_threshold(100_000)  # The compiler makes millions of objects.
    for number, rehearsal in enumerate(pickle.loads((folder / "rehearsals").read_bytes())):
        try:
            (store := folder / f"{number}.store").mkdir()
        except FileExistsError:
            continue
        os.environ["NIMCORE_STORE"] = str(store)
        rehearsal()
        (folder / f"{number}.done").touch()


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
