"""One table as one HDF5 file. docs/format.md is the specification."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nimcore.games import Game
from nimcore.games.families.large_sets import kept_moves, restore_moves
from nimcore.storage.envelope import Contents, Envelope, checksum, checksum_of
from nimcore.storage.file_sources import Extent, FileSource, MappedSource
from nimcore.storage.open_files import Stamp, changed
from nimcore.storage.table_claims import is_plausible, is_proved
from nimcore.values.sources import Source
from nimcore.values.tables import Table

TABLE = Envelope("table", 1, "compute the table again")

# Windows cannot replace a file that is mapped, so there a table is read, unless it is large.
_LEAST_MAPPED = 1 << 26 if sys.platform == "win32" else 1
# Reading and hashing this many bytes takes some 20 ms.
MOST_HELD = 1 << 24


def check_table(table: Table) -> None:
    """Raise `DamagedTable` unless the values are those that were written, and prove the period."""
    _check_checksum(table)
    if table.period and not is_proved(Table(table.game, table.source), table.period):
        raise TABLE.damaged(table.path, f"its values do not prove its period ({table.period})")


def _check_checksum(table: Table) -> None:
    source = table.source
    pieces = source.pieces() if isinstance(source, FileSource) else [np.asarray(table.values)]
    if checksum_of(pieces) != table.sha256:
        raise TABLE.damaged(table.path, "its values do not match their checksum")


def write_table(table: Table, path: Path, draft: Path) -> None:
    attributes: dict[str, Any] = {"sha256": checksum(table.values)}
    if table.period is not None:
        attributes |= vars(table.period)
    if table.invalid is not None:
        attributes["invalid"] = table.invalid
    datasets = {table.game.value_kind.name: table.values}
    if (moves := kept_moves(table.game)) is not None:
        datasets["moves"] = np.asarray(moves, np.uint32)
    TABLE.write(path, draft, table.game, attributes, datasets)


def read_table(path: Path, game: Game | None = None) -> Table:
    """The table at `path`, mapped. With `game`, the file must be that game's."""
    with TABLE.open(path, game) as contents:
        extent = contents.extent(contents.game.value_kind.name)
        if extent is None or extent.nbytes < _LEAST_MAPPED:
            return _table(path, contents)
        values = np.memmap(contents.handle, extent.dtype, "r", extent.offset, extent.shape)
        return _table(path, contents, MappedSource(values, path, extent.stamp))


def watch_table(
    path: Path, game: Game | None = None, before: Stamp | None = None, most_held: int = MOST_HELD
) -> Table:
    """As `read_table`, for a reader that lives long: it is never mapped.

    A small table is checked against its checksum. So is a large one that some program has
    written into since the version `before`, since that program may not have finished.
    """
    with TABLE.open(path, game) as contents:
        game, extent = contents.game, contents.extent(contents.game.value_kind.name)
        source = None
        if extent is not None and extent.nbytes > most_held:
            source = FileSource(path, extent, partial(_relocated, path, game))
        table = _table(path, contents, source)
        if source is None or (before and before.was_rewritten(contents.stamp)):
            _check_checksum(table)
        return table


def glance_table(path: Path, game: Game | None = None, before: Stamp | None = None) -> Table:
    """As `watch_table`, but however small it is, its values are read only when asked for."""
    return watch_table(path, game, before, 0)


def _relocated(path: Path, game: Game, before: Stamp) -> Extent:
    source = glance_table(path, game, before).source
    if not isinstance(source, FileSource):
        raise changed(path)
    return source.extent


def _table(path: Path, contents: Contents, source: Source | None = None) -> Table:
    game, period = contents.game, contents.period()
    restore_moves(game, lambda: contents.array("moves").astype(np.uint32).tobytes())
    values = source or contents.array(game.value_kind.name)
    if not values.shape or 0 in values.shape or values.dtype.kind != game.value_kind.cell:
        raise TABLE.damaged(path, "its dataset is empty or of the wrong type")
    if period and not is_plausible(Table(game, values), period):
        raise TABLE.damaged(path, "its period does not fit its values")
    invalid = contents.numbers(["invalid"]).get("invalid")
    if invalid is not None and invalid != np.iinfo(values.dtype).max:
        raise TABLE.damaged(path, "its attribute `invalid` does not fit its type")
    return Table(game, values, period, path, sha256=contents.sha256, invalid=invalid)
