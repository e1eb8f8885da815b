"""Results as JSON."""

import json
import re
from collections.abc import Mapping
from typing import Any

from nimcore.base.displays import unchecked_mark
from nimcore.base.sizes import LARGEST_JSON_INTEGER as LARGEST_JSON_INTEGER
from nimcore.theory.periods import Period, period_figures

_LONG_NUMBER = re.compile(r"[0-9]{16}")


def to_json(result: Any) -> str:
    text = json.dumps(result)
    # Walking the result costs more than writing it, and few results need it.
    return json.dumps(_exact(result)) if _LONG_NUMBER.search(text) else text


def period_record(spec: str, period: Period | None) -> dict[str, Any]:
    mark = unchecked_mark(period is None or period.checked)
    return {"game": spec, **period_figures(period), **mark}


def _exact(result: Any) -> Any:
    if isinstance(result, int):
        return str(result) if abs(result) > LARGEST_JSON_INTEGER else result
    if isinstance(result, Mapping):
        return {key: _exact(value) for key, value in result.items()}
    return list(map(_exact, result)) if isinstance(result, list | tuple) else result
