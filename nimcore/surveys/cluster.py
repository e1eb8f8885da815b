"""A survey on a Dask cluster. Rules go out and rows come back, so workers need no shared disk."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from nimcore.base.text import quoted
from nimcore.errors import BadInput, NimcoreError
from nimcore.surveys.classes import GameClass, survey_class
from nimcore.surveys.rows import Row
from nimcore.version import VERSION

CONNECT_SECONDS = 5


def check_cluster(scheduler: str | None, client: Any) -> None:
    if scheduler is not None and client is not None:
        raise BadInput("Both a scheduler and a client are given. Keep one.")
    if scheduler is not None:
        _check_address(scheduler)
    if client is not None and not hasattr(client, "scheduler_info"):
        raise BadInput("The client is no distributed.Client. Give an address as scheduler=.")


def _check_address(scheduler: str) -> None:
    written = re.fullmatch(r"(?:[a-z]+://)?[^\s/]+:([0-9]{1,5})/?", str(scheduler))
    if not written or int(written[1]) > 65535:
        raise BadInput(f"The scheduler {quoted(scheduler)} is no address. Write tcp://host:8786.")


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A client of our own, closed at the end."""
    try:
        from distributed import Client
    except ImportError as error:
        raise NimcoreError("A cluster needs Dask. Run: pip install 'nimcore[cluster]'") from error
    try:
        client = Client(scheduler.rstrip("/"), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise NimcoreError(
            f"Could not reach a Dask scheduler at {scheduler} ({error}). "
            "Check the address, or start one with: dask scheduler"
        ) from error
    with client:
        yield client


def run_on_cluster(
    classes: Sequence[GameClass], upto: int, client: Any, finished: Callable[[list[Row]], None]
) -> None:
    """Dask gives a dead worker's tasks to others. One that keeps killing workers fails alone."""
    from distributed import as_completed

    if client.status != "running":
        raise NimcoreError("The Dask client is closed. Connect a new one.")
    if not client.nthreads():
        logging.getLogger("nimcore").warning("Waiting for a worker. Start one with `dask worker`.")
    # Wrapped, since Dask would search a tuple or a dict for tasks.
    futures = client.map(_run, [_Task(games, upto) for games in classes], pure=False)
    waiting = dict(zip(futures, classes, strict=True))
    try:
        for future in as_completed(futures, loop=client.loop):
            games = waiting.pop(future)
            try:
                rows = future.result()
            except (CancelledError, OSError) as error:
                raise NimcoreError(
                    "The cluster was lost, or it cancelled the survey. Run again to go on."
                ) from error
            except Exception as error:
                rows = games.failed(error)
            future.release()
            finished(rows)
    finally:
        if waiting and client.status == "running":
            with suppress(OSError):
                client.cancel(list(waiting))


class _Task:
    def __init__(self, games: GameClass, upto: int) -> None:
        self.games, self.upto, self.version = games, upto, VERSION


def _run(task: _Task) -> list[Row]:
    if task.version != VERSION:
        raise NimcoreError(f"A worker has nimcore {VERSION}. Install {task.version} on it.")
    return survey_class(task.games, task.upto)
