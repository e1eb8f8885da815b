"""Loading `rules.py:Mark`. Only text that was typed on the command line may come here."""

import re
import runpy
import sys
import traceback
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nimcore.errors import BadInput, NimcoreError

if TYPE_CHECKING:
    from nimcore.games import Game

# The name of each loaded file as the user gave it, by its full path.
_loaded: dict[str, str] = {}


def named(text: str) -> "str | Game":
    """The game of `FILE.py:NAME`, with any options after it. Other text comes back as it is."""
    written = re.fullmatch(r"(?!sub *: *@)(.+\.[pP][yY]):+([^\\/]*)", text.strip())
    if not written:
        return text
    from nimcore.games.custom import OwnRules, typed_as
    from nimcore.games.registry import split_options, with_options

    file, (name, options) = written[1], split_options(written[2])
    name = name.removesuffix("()")
    try:
        defined = _run(file)
        games = {
            key: thing
            for key, thing in defined.items()
            if isinstance(thing, OwnRules)
            or (isinstance(thing, type) and issubclass(thing, OwnRules) and not _is_ours(thing))
        }
        if name not in games:
            raise _no_such_game(file, name, list(games))
        rules = games[name]
        if isinstance(rules, type):
            rules = _instance(rules, file, name)
        return with_options(typed_as(rules, f"{file}:{name}"), options)
    except NimcoreError:
        raise
    except (Exception, SystemExit) as error:
        raise BadInput(fault(error) or f"Could not load {file}: {error}") from error


def fault(error: BaseException) -> str | None:
    """An error that the code of a loaded file raised, with its line there."""
    if not _loaded or isinstance(error, NimcoreError | MemoryError):
        return None
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    cause = str(error)
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
        cause = error.msg
    for path, line in reversed(places):
        if path in _loaded:
            return f"{_loaded[path]}, line {line}: {type(error).__name__}: {cause}"
    return None


@cache
def _run(file: str) -> dict[str, Any]:
    """As a module, so that its `if __name__ == "__main__"` is not run."""
    path = Path(file).expanduser().absolute()
    if not path.is_file():
        raise BadInput(f"There is no file {file}. Check the name.")
    _loaded[str(path)] = file
    sys.path.append(str(path.parent))  # last, so that its neighbours hide no library
    return runpy.run_path(str(path), run_name="own_rules_file")


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("nimcore.")


def _instance(kind: type, file: str, name: str) -> Any:
    try:
        return kind()
    except TypeError as error:
        if fault(error):
            raise
        raise BadInput(
            f"{name}() could not be made: {error}. Give the class `options`, and defaults for its "
            f"arguments; or put `game = {name}(...)` in the file, and name {file}:game."
        ) from error


def _no_such_game(file: str, name: str, games: list[str]) -> BadInput:
    if not games:
        return BadInput(f"{file} has no subclass of nimcore.HeapRules or nimcore.PileRules.")
    cause = f"{file} has no rules called {name!r}." if name else f"Say which rules of {file}."
    return BadInput(f"{cause} Name one of: {', '.join(f'{file}:{key}' for key in games)}.")
