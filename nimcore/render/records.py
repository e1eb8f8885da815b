"""Results as JSON."""

import json
import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nimcore.theory.periods import Period
    from nimcore.values.tables import Table

# JavaScript rounds larger integers, so they are written as strings.
LARGEST_JSON_INTEGER = 2**53
_LONG_NUMBER = re.compile(r"[0-9]{16}")


def to_json(result: Any) -> str:
    text = json.dumps(result)
    # Walking the result costs more than writing it, and few results need it.
    return json.dumps(_exact(result)) if _LONG_NUMBER.search(text) else text


def period_record(spec: str, period: "Period | None") -> dict[str, Any]:
    figures = dict.fromkeys(("preperiod", "period", "saltus")) if period is None else vars(period)
    return {"game": spec, "proved": period is not None, **figures}


def table_record(table: "Table") -> dict[str, Any]:
    return {
        "game": table.game.spec,
        "upto": table.upto,
        **period_record(table.game.spec, table.period),
        "type": table.dtype.name,
        "bytes": math.prod(table.shape) * table.dtype.itemsize,
    }


def _exact(result: Any) -> Any:
    if isinstance(result, int):
        return str(result) if abs(result) > LARGEST_JSON_INTEGER else result
    if isinstance(result, Mapping):
        return {key: _exact(value) for key, value in result.items()}
    return list(map(_exact, result)) if isinstance(result, list | tuple) else result
