"""One hunt as one HDF5 file, in the store's folder `hunts`. docs/hunting.md gives the layout."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.atomic import reporting
from nimcore.games import Game
from nimcore.storage.envelope import PERIOD_NAMES, Contents, Envelope, checksum
from nimcore.storage.guards import MALFORMED, open_hdf5
from nimcore.storage.hunt_claims import inconsistency
from nimcore.values.hunts import Hunt, Landmark, Waypoint

HUNT = Envelope("hunt", 1, "hunt again")

_NUMBERS = (
    "upto",
    "max",
    "max_at",
    "mask",
    "by_parity",
    "deepest",
    "gap",
    "unsettled",
    *PERIOD_NAMES,
)
_DATASETS = "prefix", "histogram", "rare", "waypoints", "windows", "landmarks"


def whole_contents(hunt: Hunt) -> tuple[dict[str, Any], dict[str, Values]]:
    """The attributes and datasets of `hunt` as one whole file, for `HUNT.write`."""
    numbers, datasets = _contents(hunt)
    return numbers | {"sha256": _checksum(hunt.game, numbers, datasets)}, datasets


def write_hunt(hunt: Hunt, path: Path, draft: Path) -> None:
    """Write one whole file, whatever the size."""
    HUNT.write(path, draft, hunt.game, *whole_contents(hunt))


def files_of_hunt(path: Path) -> list[Path]:
    """The file at `path` and its parts, those that exist."""
    parts = path.with_suffix(".parts")
    return [file for file in (path, *sorted(parts.glob("*"))) if file.exists()]


def remove_hunt(path: Path) -> None:
    """The caller is its writer."""
    with reporting(f"remove {path}"):
        for file in files_of_hunt(path):
            file.unlink()
        with suppress(FileNotFoundError):
            path.with_suffix(".parts").rmdir()


def is_hunt_file(path: Path) -> bool:
    """Whether the file means to be a hunt, sound or not. Its name decides if it does not open."""
    if path.is_file():
        with suppress(*MALFORMED), path.open("rb") as handle, open_hdf5(handle) as file:
            return "prefix" in file or "waypoints" in file
    return path.name.endswith(".hunt.h5")


def read_hunt(path: Path, game: Game | None = None) -> Hunt:
    """The hunt at `path`, if it is whole and consistent. With `game`, it must be that game's."""
    with HUNT.open(path, game) as contents:
        return _read(contents, path)


def _contents(hunt: Hunt) -> tuple[dict[str, int], dict[str, Values]]:
    facts: dict[str, Any] = vars(hunt) | {"upto": hunt.upto, "max": hunt.max, "period": None}
    facts |= vars(hunt.period) if hunt.period else {}
    numbers = {name: int(facts[name]) for name in _NUMBERS if facts.get(name) is not None}
    points = [*hunt.waypoints, hunt.front] if hunt.front else []
    windows = np.array([point.window for point in points], hunt.prefix.dtype)
    return numbers, {
        "prefix": hunt.prefix,
        "histogram": hunt.histogram[: hunt.max + 1],
        "rare": hunt.rare,
        "waypoints": np.array([point.heap for point in points], np.int64),
        "windows": windows.reshape(-1, hunt.window_length),
        "landmarks": np.array(hunt.landmarks, np.int64).reshape(-1, 2),
    }


def _checksum(game: Game, numbers: dict[str, int], datasets: dict[str, Values]) -> str:
    """It covers the claims too, since no look at a hunt's few values can confirm them."""
    lines = [f"game={game}", *(f"{name}={numbers[name]}" for name in sorted(numbers))]
    lines += [f"{name}={datasets[name].size}x{datasets[name].itemsize}" for name in _DATASETS]
    header = "".join(line + "\n" for line in lines)
    return checksum(*(datasets[name] for name in _DATASETS), header=header)


def _read(contents: Contents, path: Path) -> Hunt:
    game, numbers = contents.game, contents.numbers(_NUMBERS)
    datasets = {name: contents.array(name) for name in _DATASETS}
    if _checksum(game, numbers, datasets) != contents.sha256:
        raise HUNT.damaged(path, "its contents do not match their checksum")
    pairs = zip(datasets["waypoints"].tolist(), datasets["windows"], strict=True)
    points = [Waypoint(*pair) for pair in pairs]
    hunt = Hunt(
        game,
        datasets["prefix"],
        datasets["histogram"],
        max_at=numbers["max_at"],
        mask=numbers["mask"],
        by_parity=bool(numbers["by_parity"]),
        rare=datasets["rare"],
        deepest=numbers["deepest"],
        gap=numbers["gap"],
        waypoints=tuple(points[:-1]),
        front=points[-1] if points else None,
        landmarks=tuple(Landmark(*pair) for pair in datasets["landmarks"].tolist()),
        period=contents.period(),
        unsettled=numbers.get("unsettled"),
        path=path,
    )
    if (numbers["upto"], numbers["max"]) != (hunt.upto, hunt.max):
        raise HUNT.damaged(path, "its attributes do not fit its datasets")
    if fault := inconsistency(hunt):
        raise HUNT.damaged(path, fault)
    return hunt
