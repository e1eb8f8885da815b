"""The dataset `kinds`, in which a table keeps the other kinds of heap that its values rest on."""

from typing import Any

import numpy as np

from nimcore.base.arrays import Values
from nimcore.storage.envelope import Contents, checksum
from nimcore.storage.file_sources import TABLE
from nimcore.theory.kinds import KindValues
from nimcore.values.tables import Table


def kinds_entries(table: Table) -> tuple[dict[str, Any], dict[str, Values]]:
    """The attributes and datasets that the file of `table` needs for its kinds, if any."""
    if not table.game.table_kinds[1:]:
        return {}, {}
    assert table.kinds is not None
    rows = table.kinds.rows
    rows = np.ascontiguousarray(rows, np.min_scalar_type(int(rows.max())))
    facts = {"kinds": table.game.table_kinds, "kinds_sha256": checksum(rows)}
    return facts, {"kinds": rows}


def read_kinds(contents: Contents, table: Table) -> KindValues | None:
    """The kinds in the file of `table`, checked against its values. They must prove its period."""
    game = table.game
    if not game.table_kinds[1:]:
        return None
    rows = contents.array("kinds")
    if rows.dtype.kind != "u" or rows.shape[:-1] != (len(game.table_kinds),) or table.ndim != 1:
        raise TABLE.damaged(table.path, "its dataset `kinds` has the wrong type or shape")
    if checksum(rows) != contents.file.attrs.get("kinds_sha256"):
        raise TABLE.damaged(table.path, "the values of its kinds do not match their checksum")
    kinds = KindValues(game, rows)
    has_length = 0 < len(kinds) <= len(table) if table.period else len(kinds) == len(table)
    if not has_length or not np.array_equal(kinds.row(game.own), table[: len(kinds)]):
        raise TABLE.damaged(table.path, "its values are not those of its own kind")
    if table.period and kinds.period_of(game.own) != table.period:
        raise TABLE.damaged(table.path, f"its kinds do not prove its period ({table.period})")
    return kinds
