"""What this machine can hold and run."""

from collections.abc import Iterator
from contextlib import contextmanager

from nimcore.base.counts import product, roughly
from nimcore.base.machine import memory_quota
from nimcore.errors import OutOfMemory, TooLarge
from nimcore.games import Game

MAX_AXES = 32  # the most that HDF5 allows

# Any machine holds this many bytes, so asking the system is not worth its time.
_SURELY_FITS = 1 << 28
_SIGNS_OF_NO_MEMORY = "failed to map segment", "Cannot allocate memory", "can't start new thread"


def check_fits(game: Game, bounds: tuple[int, ...], item_size: int = 1) -> None:
    """Refuse a table that is larger than the machine's memory."""
    if len(bounds) > MAX_AXES:
        raise TooLarge(f"A table may have {MAX_AXES} axes, not {len(bounds):,}. Use fewer piles.")
    cells = product(bound + 1 for bound in bounds)
    if cells * item_size <= _SURELY_FITS:
        return
    import psutil

    most = psutil.virtual_memory().total // item_size
    if cells > most:
        raise TooLarge(
            f"That table of {game} would hold {roughly(cells)} values, and this machine's "
            f"memory holds {roughly(most)}. Give smaller bounds. For one large position, use "
            "`lookup`, which needs only a formula or a proved period."
        )
    _check_quota(game, cells * item_size)


def check_memory(game: Game, scratch_bytes: int) -> None:
    """Refuse a computation whose working space is larger than the machine's memory."""
    if scratch_bytes <= _SURELY_FITS:
        return
    import psutil

    if scratch_bytes > (most := psutil.virtual_memory().total):
        raise TooLarge(
            f"That table of {game} would need {roughly(scratch_bytes)} bytes to compute, and "
            f"this machine has {most:,}. Give smaller bounds."
        )
    _check_quota(game, scratch_bytes)


def _check_quota(game: Game, needed: int) -> None:
    if (quota := memory_quota()) is not None and needed > quota:
        raise OutOfMemory(
            f"That table of {game} needs {needed:,} bytes of memory, and this container or job "
            f"may use {quota:,}. Raise its limit, or go less far."
        )


@contextmanager
def reporting_memory(game: Game) -> Iterator[None]:
    try:
        yield
    except OutOfMemory:
        raise
    except (MemoryError, ImportError, OSError, RuntimeError) as error:
        if not _is_lack_of_memory(error):
            raise
        raise OutOfMemory(
            f"There is not enough memory for this table of {game}. Free some, or go less far."
        ) from error


def _is_lack_of_memory(error: Exception) -> bool:
    """Under a limit on address space, loading a library or starting a thread fails too."""
    told = f"{error} {error.__context__}"
    return isinstance(error, MemoryError) or any(sign in told for sign in _SIGNS_OF_NO_MEMORY)
