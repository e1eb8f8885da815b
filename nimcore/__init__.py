"""Fast, exact Sprague-Grundy tables for impartial games."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nimcore.errors import BadInput, DamagedTable, NimcoreError, NotKnown, StoreError, TooLarge
from nimcore.version import VERSION as __version__

if TYPE_CHECKING:
    from nimcore.answers import Answer
    from nimcore.audits import Check, verify
    from nimcore.client import connect
    from nimcore.engine.computing import compute, period, tabulate
    from nimcore.engine.explanations import explain
    from nimcore.engine.lookups import load, lookup
    from nimcore.engine.losing import losing
    from nimcore.engine.trees import tree
    from nimcore.games import Game, Move, game
    from nimcore.games.custom import HeapRules, PileRules
    from nimcore.hunts import Hunt, hunt
    from nimcore.plots import plot
    from nimcore.store import Store
    from nimcore.studies import compare, standard_form, stats
    from nimcore.surveys import survey
    from nimcore.theory.periods import Period
    from nimcore.values.tables import Table

# Imported on first use, so that `--help` waits for neither NumPy nor Numba.
_HOMES = {
    "Answer": "answers",
    "Check": "audits",
    "Game": "games",
    "HeapRules": "games.custom",
    "Hunt": "values.hunts",
    "Move": "games",
    "Period": "theory.periods",
    "PileRules": "games.custom",
    "Store": "store",
    "Table": "values.tables",
    "compare": "studies",
    "compute": "engine.computing",
    "connect": "client",
    "explain": "engine.explanations",
    "game": "games",
    "hunt": "hunts",
    "load": "engine.lookups",
    "lookup": "engine.lookups",
    "losing": "engine.losing",
    "period": "engine.computing",
    "plot": "plots",
    "standard_form": "studies",
    "stats": "studies",
    "survey": "surveys",
    "tabulate": "engine.computing",
    "tree": "engine.trees",
    "verify": "audits",
}

__all__ = [
    "Answer",
    "BadInput",
    "Check",
    "DamagedTable",
    "Game",
    "HeapRules",
    "Hunt",
    "Move",
    "NimcoreError",
    "NotKnown",
    "Period",
    "PileRules",
    "Store",
    "StoreError",
    "Table",
    "TooLarge",
    "__version__",
    "compare",
    "compute",
    "connect",
    "explain",
    "game",
    "hunt",
    "load",
    "lookup",
    "losing",
    "period",
    "plot",
    "standard_form",
    "stats",
    "survey",
    "tabulate",
    "tree",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nimcore' has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(f"nimcore.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return sorted(__all__)
