"""Fast, exact Sprague-Grundy tables for impartial games."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from nimcore.version import VERSION as __version__

# Each name is imported on first use, so that `--help` waits for neither NumPy nor Numba.
_STUB = Path(__file__).with_suffix(".pyi").read_text("utf-8")
_HOMES = {name: home for home, name in re.findall(r"from (\S+) import (\w+)", _STUB)}

__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in ("errors", "games", "hunts", "server", "studies"):  # the manual names these
        return import_module(f"nimcore.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'nimcore' has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return found


def __dir__() -> list[str]:
    return sorted(__all__)
