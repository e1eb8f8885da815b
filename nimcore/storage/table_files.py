"""One table as one HDF5 file. docs/format.md is the specification."""

from pathlib import Path
from typing import Any

import numpy as np

from nimcore.games import Game
from nimcore.storage.envelope import Envelope, checksum
from nimcore.storage.table_claims import is_plausible, is_proved
from nimcore.values.tables import Table

TABLE = Envelope("table", 1, "compute the table again")


def check_table(table: Table) -> None:
    """Raise `DamagedTable` unless the values are those that were written, and prove the period."""
    values = np.asarray(table.values)
    if checksum(values) != table.sha256:
        raise TABLE.damaged(table.path, "its values do not match their checksum")
    if table.period and not is_proved(table.game, values, table.period):
        raise TABLE.damaged(table.path, f"its values do not prove its period ({table.period})")


def write_table(table: Table, path: Path, draft: Path) -> None:
    attributes: dict[str, Any] = {"sha256": checksum(table.values)}
    if table.period is not None:
        attributes |= vars(table.period)
    if table.invalid is not None:
        attributes["invalid"] = table.invalid
    TABLE.write(path, draft, table.game, attributes, {table.game.value_kind.name: table.values})


def read_table(path: Path, game: Game | None = None) -> Table:
    """Map the table at `path`. With `game`, the file must be that game's."""
    with TABLE.open(path, game) as contents:
        game, period = contents.game, contents.period()
        values = contents.array(game.value_kind.name, may_map=True)
        if not values.size or not values.ndim or values.dtype.kind != game.value_kind.cell:
            raise TABLE.damaged(path, "its dataset is empty or of the wrong type")
        if period and not is_plausible(game, np.asarray(values), period):
            raise TABLE.damaged(path, "its period does not fit its values")
        invalid = contents.numbers(["invalid"]).get("invalid")
        if invalid is not None and invalid != np.iinfo(values.dtype).max:
            raise TABLE.damaged(path, "its attribute `invalid` does not fit its type")
        return Table(game, values, period, path, sha256=contents.sha256, invalid=invalid)
