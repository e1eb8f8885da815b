"""A server's table, indexed as a local one is."""

import io
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from nimcore.base.arrays import Values
from nimcore.client.connections import Connections
from nimcore.errors import StoreError
from nimcore.games import parse_spec
from nimcore.theory.periods import Period
from nimcore.values.sources import Source
from nimcore.values.tables import Table

# What one request asks for, well inside the server's limits.
_VALUES = 1 << 18


class RemoteTable(Table):
    """Each index is a request, so ask for arrays, not heap by heap."""

    def __init__(self, connections: Connections, record: dict[str, Any]) -> None:
        game, source = parse_spec(record["game"]), _RemoteSource(connections, record)
        marks = {name: record[name] for name in ("sha256", "invalid")}
        super().__init__(game, source, period_in(record), **marks)


class _RemoteSource(Source):
    def __init__(self, connections: Connections, record: dict[str, Any]) -> None:
        self._connections, self._spec, self._invalid = (
            connections,
            record["game"],
            record["invalid"],
        )
        self.shape = tuple(int(last) + 1 for last in np.atleast_1d(record["upto"]))
        self.dtype = np.dtype(record["type"])

    def read(self, start: int, stop: int) -> Values:
        return self._fetch(
            ({"game": self._spec, "from": first, "upto": min(first + _VALUES, stop) - 1}, b"")
            for first in range(start, stop, _VALUES)
        )

    def take(self, cells: tuple[Values, ...]) -> Values:
        flat, step = np.reshape(cells, (len(cells), -1)), _VALUES // len(cells)
        pieces = (flat[:, at : at + step].tolist() for at in range(0, cells[0].size, step))
        bodies = (json.dumps({"game": self._spec, "piles": piles}).encode() for piles in pieces)
        return self._fetch(({}, body) for body in bodies).reshape(cells[0].shape)

    def _fetch(self, requests: Iterable[tuple[dict[str, Any], bytes]]) -> Values:
        pieces = [np.empty(0, self.dtype)]
        for query, body in requests:
            reply = self._connections.request("values", query | {"format": "npy"}, body)
            if reply.headers.get("nimcore-invalid", "None") != str(self._invalid):
                raise StoreError(f"The table of {self._spec} has changed its type. Load it again.")
            pieces.append(np.load(io.BytesIO(reply.data), allow_pickle=False))
        return np.concatenate(pieces)


def period_in(record: dict[str, Any]) -> Period | None:
    figures = (record[name] for name in ("preperiod", "period", "saltus"))
    return Period(*map(int, figures)) if record["proved"] else None
