"""One table as one HDF5 file. docs/format.md is the specification."""

import math
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from nimcore.base.arrays import Stack, Values
from nimcore.games import Game
from nimcore.games.families.large_sets import kept_moves, restore_moves
from nimcore.storage.envelope import Contents, checksum, checksum_of
from nimcore.storage.file_sources import BLOCK_BYTES, TABLE, Checksums, FileSource
from nimcore.storage.images import Image
from nimcore.storage.kinds_dataset import kinds_entries, read_kinds
from nimcore.storage.open_files import Stamp
from nimcore.theory.periods import Period
from nimcore.theory.proofs import find_period, is_long_enough
from nimcore.values.holdings import Span
from nimcore.values.tables import PIECE, Table

# A table of at most this many bytes is read into memory when it is opened, where lookups are
# quickest. That takes about 10 ms.
MOST_HELD = 1 << 24
_MOST_REMEMBERED = 256

# The checksums of files that hold none by block, which were checked whole to work them out.
_worked_out: dict[tuple[Path, Stamp], Checksums] = {}


def table_image(table: Table) -> Image:
    width = math.prod(table.shape[1:])
    rows = max(PIECE // width, 1)
    slabs = [_Slab(table, at, min(at + rows, len(table))) for at in range(0, len(table), rows)]
    values = Stack(slabs, rows * width, table.dtype, table.shape)
    if isinstance(table.source, FileSource):
        checksums = table.source.checksums
    else:
        checksums = Checksums.of(map(np.asarray, slabs))
    attributes: dict[str, Any] = {"sha256": checksums.sha256}
    if table.period is not None:
        attributes |= vars(table.period)
    if table.invalid is not None:
        attributes["invalid"] = table.invalid
    datasets: dict[str, Values | Stack] = {table.game.value_kind.name: values}
    if (moves := kept_moves(table.game)) is not None:
        datasets["moves"] = np.asarray(moves, np.uint32)
    facts, kinds = kinds_entries(table)
    listed = np.append(_tag(checksums.sha256), checksums.blocks)
    datasets["value_checksums"] = np.append(listed, _seal(table, checksums.sha256, listed))
    return TABLE.image(table, attributes | facts, datasets | kinds)


def read_table(path: Path, game: Game | None = None, is_glance: bool = False) -> Table:
    """The table at `path`, which must be that of `game` if one is given.

    No value and no period leaves it unchecked. A glance holds no file open, and reads values only
    when they are asked for.
    """
    with TABLE.open(path, game) as contents:
        game, period, name = contents.game, contents.period(), contents.game.value_kind.name
        restore_moves(game, lambda: contents.array("moves").astype(np.uint32).tobytes())
        listed = _listed_checksums(contents)
        values: Values | FileSource
        if extent := contents.extent(name):
            is_small = math.prod(extent.shape) * extent.dtype.itemsize <= MOST_HELD
            checksums = _checksums_from(contents.sha256, listed)
            values = FileSource(path, contents, extent, checksums, stays_open=not is_glance)
        elif checksum(values := contents.array(name)) != contents.sha256:
            raise TABLE.damaged(path, "its values do not match their checksum")
        if not values.shape or 0 in values.shape or values.dtype.kind != game.value_kind.cell:
            raise TABLE.damaged(path, "its dataset is empty or of the wrong type")
        invalid = contents.numbers(["invalid"]).get("invalid")
        if invalid is not None and invalid != np.iinfo(values.dtype).max:
            raise TABLE.damaged(path, "its attribute `invalid` does not fit its type")
        if isinstance(values, FileSource) and not is_glance:
            values.checksums  # noqa: B018  A file that lists none is checked whole here.
            values = values.whole() if is_small else values
        facts: dict[str, Any] = {"sha256": contents.sha256, "checked": contents.checked}
        table = Table(game, values, period, path, invalid=invalid, **facts)
        table.kinds = read_kinds(contents, table)
        if period and not _is_possible(table, period):
            raise TABLE.damaged(path, "its period does not fit its values")
        if listed is None:  # No checksum covers the attributes of such a file.
            _check_period(table)
            if invalid is None and not is_glance and _has_unmarked_gap(table):
                raise TABLE.damaged(path, "it has lost its attribute `invalid`")
        elif not _is_sealed(table, contents.sha256, listed):
            raise TABLE.damaged(path, "its period or its shape does not match its checksum")
        return table


def table_span(contents: Contents) -> Span:
    shape = contents.dataset(contents.game.value_kind.name).shape
    return Span(tuple(length - 1 for length in shape), contents.period() is not None)


def check_table(table: Table) -> None:
    """Raise `DamagedTable` unless all values are as they were written, and prove the period."""
    source = table.source
    if not isinstance(source, FileSource):
        if checksum(table.values) != table.sha256:
            raise TABLE.damaged(table.path, "its values do not match their checksum")
        return _check_period(table)
    # Reading each value checks its block, while another core works out the SHA-256.
    is_stopped = Event()
    with ThreadPoolExecutor(1, "nimcore-checksum") as pool:
        pieces = takewhile(lambda _: not is_stopped.is_set(), source.unchecked_pieces())
        digest = pool.submit(checksum_of, pieces)
        try:
            for _ in table.pieces(range(table.period.preperiod if table.period else len(table))):
                pass
            _check_period(table)
            if digest.result() != table.sha256:
                raise source.fault()
        finally:
            is_stopped.set()


def _check_period(table: Table) -> None:
    if table.period and not _is_proved(table, table.period):
        raise TABLE.damaged(table.path, f"its values do not prove its period ({table.period})")


def proving_length(table: Table, period: Period) -> int:
    """How many of the first values prove `period`. For a saltus, up to twice the fewest."""
    if table.kinds:
        return len(table.kinds.trimmed())
    if not period.saltus:
        return table.game.proof_length(period.preperiod, period.period) or len(table)
    length = period.preperiod + 2 * period.period
    while length < len(table) and find_period(table.game, table[:length]) != period:
        length *= 2
    return min(length, len(table))


@dataclass(frozen=True)
class _Slab:
    """A stretch of a table's first axis, which is read each time that NumPy asks for it."""

    table: Table
    start: int
    stop: int

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Values:
        return np.asarray(self.table[self.start : self.stop], dtype)


def _tag(sha256: str) -> np.uint32:
    return np.uint32(zlib.crc32(sha256.encode()))


def _seal(table: Table, sha256: str, listed: Values) -> np.uint32:
    """The last of a file's checksums covers the others, and all that says what the values mean."""
    period = ",".join(map(str, vars(table.period).values())) if table.period else ""
    shape, invalid = ",".join(map(str, table.shape)), "" if table.invalid is None else table.invalid
    is_unchecked = int(not table.checked)
    facts = table.game.spec, sha256, table.dtype.name, shape, period, invalid, is_unchecked
    header = "".join(f"{fact}\n" for fact in facts).encode()
    return np.uint32(zlib.crc32(listed.astype("<u4").tobytes(), zlib.crc32(header)))


def _is_sealed(table: Table, sha256: str, listed: Values) -> bool:
    has_all = len(listed) == 2 - (-table.nbytes // BLOCK_BYTES)
    return has_all and listed[-1] == _seal(table, sha256, listed[:-1])


def _listed_checksums(contents: Contents) -> Values | None:
    """The dataset `value_checksums`; None if there is none, or if it was made for other values.

    A program that knows nothing of the dataset may have changed the values and their `sha256`.
    """
    if not contents.has("value_checksums"):
        return None
    listed = contents.array("value_checksums")
    return listed if listed.ndim == 1 and listed[0] == _tag(contents.sha256) else None


def _checksums_from(sha256: str, listed: Values | None) -> Callable[[FileSource], Checksums]:
    def checksums(source: FileSource) -> Checksums:
        if listed is not None:
            return Checksums(sha256, listed[1:-1])
        key = source.path, source.stamp
        found = _worked_out.get(key) or Checksums.of(source.unchecked_pieces())
        if found.sha256 != sha256:
            raise source.fault()
        if len(_worked_out) >= _MOST_REMEMBERED:
            _worked_out.clear()
        _worked_out[key] = found
        return found

    return checksums


def _has_unmarked_gap(table: Table) -> bool:
    """Whether the largest number of the table's type stands in a cell that is no position."""
    if table.game.by_heap or table.dtype.kind != "u" or table.nbytes > MOST_HELD:
        return False
    cell = tuple(map(int, np.unravel_index(table.values.argmax(), table.shape)))
    return table[cell] == np.iinfo(table.dtype).max and table.game.at(cell) is None


def _is_possible(table: Table, period: Period) -> bool:
    """Whether a table of this game and length could prove `period`."""
    if table.ndim != 1 or period.period < 1 or min(period.preperiod, period.saltus) < 0:
        return False
    if not period.saltus:
        return is_long_enough(table.game, len(table), period)
    is_long = len(table) > period.preperiod + period.period
    return table.game.has_saltus_theorem and is_long and period.saltus <= np.iinfo(table.dtype).max


def _is_proved(table: Table, period: Period) -> bool:
    """Whether all the values repeat as `period` says, and prove just that period."""
    shift, stop = period.period, len(table) - period.period
    for first in range(period.preperiod, stop, PIECE):
        count = min(PIECE, stop - first)
        if shift < PIECE:  # The two runs overlap, so one read gives both.
            earlier, later = (both := table[first : first + shift + count])[:count], both[shift:]
        else:
            earlier, later = (table[at : at + count] for at in (first, first + shift))
        if period.saltus:
            earlier = earlier.astype(np.uint64) + period.saltus
        if not np.array_equal(earlier, later):
            return False
    if table.kinds:
        return table.kinds.period_of(table.game.own) == period
    return find_period(table.game, table[: proving_length(table, period)]) == period
