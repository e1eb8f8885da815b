"""One hunt as one HDF5 file, in the store's folder `hunts`. docs/hunting.md gives the layout."""

import hashlib
import io
import os
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.atomic import replacing, reporting
from nimcore.errors import DamagedTable, StoreError
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Folder, Location, file_stem
from nimcore.storage.guards import MALFORMED, open_hdf5, text_attribute
from nimcore.storage.hunt_claims import inconsistency
from nimcore.theory.periods import Period
from nimcore.values.hunts import Hunt, Landmark, Waypoint, code_of
from nimcore.version import VERSION

FORMAT_VERSION = 1

_SUFFIX = ".hunt.h5"
_PERIOD = ("preperiod", "period", "saltus")
_NUMBERS = ("upto", "max", "max_at", "mask", "by_parity", "deepest", "gap", "unsettled", *_PERIOD)
_DATASETS = ("prefix", "histogram", "rare", "waypoints", "windows", "landmarks")


def hunt_path(folder: Folder, game: Game) -> Path:
    return folder.path / "hunts" / (file_stem(game) + _SUFFIX)


def hunt_paths(store: Location = None) -> list[Path]:
    """Every hunt's file in the store, sound or not."""
    home = Folder(store).path / "hunts"
    with reporting(f"read {home}"):
        names = os.listdir(home) if home.is_dir() else []
    return [home / name for name in sorted(names) if name.endswith(_SUFFIX)]


def find_hunt(game: str | Game, store: Location = None) -> Hunt | None:
    """The stored hunt of `game`, if there is one. Nothing is computed."""
    game = parse_game(game)
    path = hunt_path(Folder(store), game)
    return read_hunt(path, game) if os.path.exists(path) else None


def hunt_inventory(store: Location = None) -> tuple[list[Hunt], list[StoreError]]:
    """The hunts that open, and the error of each file that does not."""
    hunts, problems = [], []
    for path in hunt_paths(store):
        try:
            hunt = read_hunt(path)
            if path != (home := hunt_path(Folder(store), hunt.game)):
                raise StoreError(f"{path} is not found by its game. Rename it {home.name}.")
            hunts.append(hunt)
        except StoreError as problem:
            problems.append(problem)
    return sorted(hunts, key=lambda hunt: hunt.game.spec), problems


def write_hunt(hunt: Hunt, folder: Folder) -> None:
    """Replace the stored hunt. The caller is its writer."""
    numbers, datasets = _contents(hunt)
    # Laid out in memory, because the library does not recover from a full disk.
    image = io.BytesIO()
    with h5py.File(image, "w", libver=("earliest", "v108")) as planned:
        planned.attrs.update(numbers, format_version=FORMAT_VERSION, nimcore_version=VERSION)
        planned.attrs.update(game=hunt.game.spec, sha256=_checksum(hunt.game, numbers, datasets))
        for name, values in datasets.items():
            planned.create_dataset(name, data=values, track_times=False)
    path = hunt_path(folder, hunt.game)
    with reporting(f"write {path}"):
        path.parent.mkdir(exist_ok=True)
    with replacing(path, folder.work_file(path, "draft")) as file:
        file.write(image.getbuffer())


def read_hunt(path: Path, game: Game | None = None) -> Hunt:
    """The hunt at `path`, if it is whole and consistent. With `game`, it must be that game's."""
    with reporting(f"read {path}"), path.open("rb") as handle:
        try:
            with open_hdf5(handle) as file:
                return _read(file, path, game)
        except MALFORMED as error:
            raise damaged(path, f"it is not a whole nimcore hunt ({error})") from error


def damaged(path: Path | None, cause: str) -> DamagedTable:
    return DamagedTable(f"{path or 'The hunt'} is damaged: {cause}. Move it away and hunt again.")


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
        "windows": windows.reshape(-1, hunt.window),
        "landmarks": np.array(hunt.landmarks, np.int64).reshape(-1, 2),
    }


def _checksum(game: Game, numbers: dict[str, int], datasets: dict[str, Values]) -> str:
    """It covers the claims too, since no look at a hunt's few values can confirm them."""
    lines = [f"game={game}", *(f"{name}={numbers[name]}" for name in sorted(numbers))]
    lines += [f"{name}={datasets[name].size}x{datasets[name].itemsize}" for name in _DATASETS]
    digest = hashlib.sha256("".join(line + "\n" for line in lines).encode())
    for name in _DATASETS:
        values = datasets[name].reshape(-1)
        digest.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def _read(file: h5py.File, path: Path, game: Game | None) -> Hunt:
    if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
        raise DamagedTable(
            f"{path} has format version {version}, and this nimcore reads up to "
            f"{FORMAT_VERSION}. Upgrade nimcore to open it."
        )
    spec = text_attribute(file, "game")
    game = game or parse_game(spec)
    code_of(game)
    if spec != game.spec:
        raise damaged(path, f"it holds the game {spec[:60]!r}, not {game}")
    numbers = {name: int(file.attrs[name]) for name in _NUMBERS if name in file.attrs}
    datasets = {
        name: np.asarray(file[name][()], file[name].dtype.newbyteorder("=")) for name in _DATASETS
    }
    if _checksum(game, numbers, datasets) != text_attribute(file, "sha256"):
        raise damaged(path, "its contents do not match their checksum")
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
        period=Period(*(numbers[name] for name in _PERIOD)) if "period" in numbers else None,
        unsettled=numbers.get("unsettled"),
        path=path,
    )
    if (numbers["upto"], numbers["max"]) != (hunt.upto, hunt.max):
        raise damaged(path, "its attributes do not fit its datasets")
    if fault := inconsistency(hunt):
        raise damaged(path, fault)
    return hunt
