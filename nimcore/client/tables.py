"""A server's table, indexed as a local one is."""

import io
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.sizes import size
from nimcore.client.connections import Connections
from nimcore.errors import BadInput, StoreError, TooLarge
from nimcore.games import game as parse_game
from nimcore.theory.periods import Period
from nimcore.values.tables import MAX_REPEATED, _as_indices, _as_range, _is_array, not_known

# What one request asks for, well inside the server's limits.
_VALUES = 1 << 18
_DIGITS = 1 << 22


class RemoteTable:
    """Indexed as a `Table` is. Each index is a request, so ask for arrays, not heap by heap."""

    def __init__(self, connections: Connections, record: dict[str, Any]) -> None:
        self._connections = connections
        self.game, self.period = parse_game(record["game"]), period_in(record)
        self.bounds = tuple(record["upto"]) if record["piles"] > 1 else (record["upto"],)
        self.upto = self.bounds if record["piles"] > 1 else self.bounds[0]
        self.sha256, self.invalid = record["sha256"], record["invalid"]
        self._dtype = np.dtype(record["type"])

    @property
    def values(self) -> Values:
        """The whole table, fetched."""
        values: Values = self[:]
        return values

    def __len__(self) -> int:
        return int(self.bounds[0] + 1)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _VALUES):
            yield from self[start : min(start + _VALUES, len(self))]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Values:
        return np.asarray(self.values, dtype)

    def __repr__(self) -> str:
        return f"<Table of {self.game} up to {self.upto}, at {self._connections.url}>"

    def __getitem__(self, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        if len(parts) > len(self.bounds):
            raise BadInput(f"This table has {len(self.bounds)} axes, not {len(parts)}.")
        if len(self.bounds) > 1:
            values = self._batch(self._cells(parts))
        elif isinstance(parts[0], slice):
            values = self._range(_as_range(parts[0], len(self)))
        else:
            heaps = parts[0] if _is_array(parts[0]) else [parts[0]]
            values = self._batch([_as_indices(heaps).reshape(np.shape(parts[0]))])
        return values if values.ndim else values.item()

    def _cells(self, parts: tuple[Any, ...]) -> list[Values]:
        """The coordinates that NumPy's indexing picks, an array for each axis."""
        shape, checked = [bound + 1 for bound in self.bounds], []
        for axis, part in enumerate(parts):
            if isinstance(part, slice):
                piles = _as_range(part, shape[axis])
                last = max(piles[0], piles[-1]) if piles else 0
                part = slice(piles.start, piles.stop if piles.stop >= 0 else None, piles.step)
            else:
                part = _as_indices(part) if _is_array(part) else size(part, "pile")
                last = int(np.max(part, initial=0))
            if last >= shape[axis]:
                raise not_known(self.game, (*self.bounds[:axis], last, *self.bounds[axis + 1 :]))
            checked.append(part)
        axes = np.indices(shape, sparse=True)
        return [np.asarray(np.broadcast_to(axis, shape)[tuple(checked)]) for axis in axes]

    def _range(self, heaps: range) -> Values:
        if heaps[MAX_REPEATED:] and max(heaps[0], heaps[-1]) >= len(self):
            raise TooLarge(f"A slice may hold {MAX_REPEATED:,} values. Read the range in pieces.")
        step = _piece_length(max(heaps.start, heaps.stop), 1)
        pieces = [np.empty(0, self._dtype)]
        for start in range(0, len(heaps), step):
            piece = heaps[start : start + step]
            if heaps.step == 1:
                query = {"game": self.game.spec, "from": piece.start, "upto": piece[-1]}
                pieces.append(self._fetch(query, b"", piece[-1]))
            else:
                pieces.append(self._batch([_as_indices(list(piece))]))
        return np.concatenate(pieces)

    def _batch(self, axes: list[Values]) -> Values:
        flat, last = [axis.ravel() for axis in axes], int(axes[0].max(initial=0))
        step = _piece_length(last, len(axes))
        pieces = [np.empty(0, self._dtype)]
        for start in range(0, axes[0].size, step):
            piles = [axis[start : start + step].tolist() for axis in flat]
            body = json.dumps({"game": self.game.spec, "piles": piles}, separators=(",", ":"))
            pieces.append(self._fetch({}, body.encode(), last))
        return np.concatenate(pieces).reshape(axes[0].shape)

    def _fetch(self, query: dict[str, Any], body: bytes, last: int) -> Values:
        if last >= len(self) and self.period is not None and self.period.saltus:
            # These may outgrow any machine type.
            values = self._connections.json("values", query, body)["values"]
            numbers = list(map(int, values))
            return np.array(numbers, np.int64 if max(numbers) < 1 << 62 else object)
        reply = self._connections.request("values", query | {"format": "npy"}, body)
        if reply.headers.get("nimcore-invalid", "None") != str(self.invalid):
            raise StoreError(f"The table of {self.game} has changed its type. Load it again.")
        fetched: Values = np.load(io.BytesIO(reply.data), allow_pickle=False)
        return fetched


def _piece_length(largest: int, axes: int) -> int:
    return min(_VALUES, _DIGITS // len(str(largest))) // axes


def period_in(record: dict[str, Any]) -> Period | None:
    figures = (record[name] for name in ("preperiod", "period", "saltus"))
    return Period(*map(int, figures)) if record["proved"] else None
