"""A hunt's HDF5 file, in the store's folder `hunts`. docs/format.md is the specification."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nimcore.base.arrays import Stack, Values
from nimcore.errors import StoreError
from nimcore.games import Game
from nimcore.storage.envelope import PERIOD_NAMES, Contents, Envelope, checksum
from nimcore.storage.hunt_claims import inconsistency
from nimcore.storage.hunt_parts import (
    StoredValues,
    is_large,
    is_one_window,
    remove_parts,
    stays_on_disk,
    stored,
    write_parts,
)
from nimcore.storage.images import Image
from nimcore.storage.open_files import stamps
from nimcore.theory.peaks import peaks_of
from nimcore.values.holdings import Span
from nimcore.values.hunts import Hunt, Landmark, Part, Search, Waypoint, can_hunt

HUNT = Envelope("hunt", 2, "hunt again")

_NUMBERS = (
    *("upto", "max", "max_at", "mask", "by_parity", "deepest", "gap", "unsettled"),
    *("borrowed", "milliseconds"),
    *PERIOD_NAMES,
)
_DATASETS = "prefix", "histogram", "rare", "waypoints", "windows", "landmarks"
_OPTIONAL = "peaks", "search", "parts", "digests"
# A running hunt may remove a part while it is being read, so a reader tries this many times.
_TRIES = 20

Datasets = dict[str, Values | Stack]


def hunt_image(hunt: Hunt) -> Image:
    """The hunt as one whole file, whatever its size."""
    return HUNT.image(hunt, *_contents(replace(hunt, parts=())))


def save_hunt(hunt: Hunt, path: Path, write: Callable[[Image], None], goes_on: bool) -> Hunt:
    """Replace a stored hunt. While it `goes_on`, or if it is large, only what is new is written.

    The next call needs a hunt that descends from the result, which knows what is on disk.
    """
    if goes_on or is_large(len(hunt.prefix)):
        hunt = write_parts(hunt, path)
    else:
        hunt = replace(hunt, parts=())
    write(HUNT.image(hunt, *_contents(hunt)))
    remove_parts(path, but=hunt.parts)
    return replace(hunt, path=path)


def hunt_span(contents: Contents) -> Span:
    numbers = contents.numbers(["upto", "milliseconds"])
    seconds = numbers.get("milliseconds", 0) / 1000
    return Span((numbers["upto"],), contents.period() is not None, seconds)


def glance_at_hunt(path: Path) -> Span:
    """What a hunt's file says of it. Nothing is checked, so it serves only to plan work."""
    with suppress(StoreError), HUNT.open(path, None) as contents:
        return hunt_span(contents)
    return Span((-1,), False)


def read_hunt(path: Path, game: Game | None = None, is_glance: bool = False) -> Hunt:
    """The hunt at `path`, if it is whole and consistent. With `game`, it must be that game's."""
    tries = _TRIES
    while True:
        version, tries = stamps([path]), tries - 1
        try:
            with HUNT.open(path, game) as contents:
                return _read(contents, path).marked(contents.checked)
        except StoreError:
            if not tries or stamps([path]) == version:
                raise


def _contents(hunt: Hunt) -> tuple[dict[str, Any], Datasets]:
    """The attributes and datasets of the hunt's own file, which leaves out what its parts hold."""
    facts: dict[str, Any] = vars(hunt) | {"upto": hunt.upto, "max": hunt.max, "period": None}
    facts |= {"milliseconds": 1000 * hunt.seconds} | (vars(hunt.period) if hunt.period else {})
    numbers = {name: int(facts[name]) for name in _NUMBERS if facts.get(name) is not None}
    points = [*hunt.waypoints, hunt.front] if hunt.front else []
    windows = [point.window for point in points[sum(len(part.heaps) for part in hunt.parts) :]]
    datasets: Datasets = {
        "prefix": hunt.prefix[sum(part.cells for part in hunt.parts if not part.heaps) :],
        "histogram": hunt.histogram[: hunt.max + 1],
        "rare": hunt.rare,
        "waypoints": np.array([point.heap for point in points], np.int64),
        "windows": Stack(windows, hunt.window_length, hunt.prefix.dtype),
        "landmarks": np.array(hunt.landmarks, np.int64).reshape(-1, 2),
    }
    if hunt.peaks is not None:
        datasets["peaks"] = hunt.peaks
    if search := hunt.search:
        datasets["search"] = np.array([search.value, search.searched, *search.missing], np.int64)
    if hunt.parts:
        sizes = [(part.cells, part.item_size, len(part.heaps)) for part in hunt.parts]
        digests = [list(bytes.fromhex(part.sha256)) for part in hunt.parts]
        datasets |= {"parts": np.array(sizes, np.int64), "digests": np.array(digests, np.uint8)}
    attributes = numbers | {"sha256": _checksum(hunt.game, numbers, datasets)}
    if hunt.rate is not None:  # No value rests on the rate, and the checksum leaves it out.
        datasets["rate"] = np.array([hunt.rate], np.int64)
    return attributes, datasets


def _checksum(game: Game, numbers: dict[str, int], datasets: Mapping[str, Values | Stack]) -> str:
    """The checksum covers the claims too, since no look at a hunt's few values can confirm them."""
    lines = [f"game={game}", *(f"{name}={numbers[name]}" for name in sorted(numbers))]
    lines += [f"{name}={values.size}x{values.itemsize}" for name, values in datasets.items()]
    return checksum(*datasets.values(), header="".join(line + "\n" for line in lines))


def _read(contents: Contents, path: Path) -> Hunt:
    game, numbers = contents.game, contents.numbers(_NUMBERS)
    if not can_hunt(game):
        raise HUNT.damaged(path, f"there is no hunt of {game}")
    names = [*_DATASETS, *(name for name in _OPTIONAL if contents.has(name))]
    arrays = {name: contents.array(name) for name in names if name != "windows"}
    windows = _own_windows(contents, path, len(arrays["prefix"]), numbers["max"])
    datasets = {name: arrays.get(name, windows) for name in names}
    if _checksum(game, numbers, datasets) != contents.sha256:
        raise HUNT.damaged(path, "its contents do not match their checksum")
    parts = _parts(arrays)
    files = [stored(path, part, numbers["max"]) for part in parts]
    for file in files:
        file.check_size()
    prefix = _joined([file for file in files if not file.part.heaps], arrays["prefix"])
    rows = [row for file in files if file.part.heaps for row in _rows(file, prefix)]
    pairs = zip(arrays["waypoints"].tolist(), [*rows, *windows.rows], strict=True)
    points = [Waypoint(*pair) for pair in pairs]
    search = arrays["search"].tolist() if "search" in arrays else None
    hunt = Hunt(
        game,
        prefix,
        arrays["histogram"],
        max_at=numbers["max_at"],
        mask=numbers["mask"],
        by_parity=bool(numbers["by_parity"]),
        rare=arrays["rare"],
        deepest=numbers["deepest"],
        gap=numbers["gap"],
        waypoints=tuple(points[:-1]),
        front=Waypoint(points[-1].heap, points[-1].values) if points else None,
        landmarks=tuple(Landmark(*pair) for pair in arrays["landmarks"].tolist()),
        period=contents.period(),
        unsettled=numbers.get("unsettled"),
        path=path,
        search=Search(search[0], search[1], tuple(search[2:])) if search else None,
        borrowed=numbers.get("borrowed", 0),
        seconds=numbers.get("milliseconds", 0) / 1000,
        rate=int(contents.array("rate")[0]) if contents.has("rate") else None,
        parts=parts,
        peaks=arrays.get("peaks"),
    )
    lengths = {part.cells / len(part.heaps) for part in parts if part.heaps}
    if lengths - {hunt.window_length} or (numbers["upto"], numbers["max"]) != (hunt.upto, hunt.max):
        raise HUNT.damaged(path, "its attributes do not fit its datasets")
    if fault := inconsistency(hunt):
        raise HUNT.damaged(path, fault)
    if hunt.peaks is None and hunt.max_at < len(prefix):
        return replace(hunt, peaks=peaks_of(prefix[: hunt.max_at + 1]))
    return hunt


def _own_windows(contents: Contents, path: Path, prefix_length: int, largest: int) -> Stack:
    """The windows in the file itself. Large ones stay on disk, since memory may not hold all."""
    extent, dataset = contents.extent("windows"), contents.file["windows"]
    (count, length), size = dataset.shape, dataset.dtype.itemsize
    if extent is None or not stays_on_disk(prefix_length, length * size):
        held = contents.array("windows")
        return Stack(list(held), length, held.dtype)
    parts = (Part(checksum(dataset[row]), length, size, ()) for row in range(count))
    rows = [
        StoredValues(path, part, largest, extent.offset + row * length * size)
        for row, part in enumerate(parts)
    ]
    return Stack(rows, length, extent.dtype)


def _parts(arrays: dict[str, Values]) -> tuple[Part, ...]:
    if "parts" not in arrays:
        return ()
    heaps = iter(arrays["waypoints"].tolist())
    rows = zip(arrays["digests"], arrays["parts"].tolist(), strict=True)
    return tuple(
        Part(digest.tobytes().hex(), cells, size, tuple(islice(heaps, count)))
        for digest, (cells, size, count) in rows
    )


def _joined(files: list[StoredValues], rest: Values) -> Values:
    if not files:
        return rest
    prefix, done = np.empty(sum(file.part.cells for file in files) + len(rest), rest.dtype), 0
    for values in map(np.asarray, [*files, rest]):
        np.copyto(prefix[done : done + len(values)], values, "safe")
        done += len(values)
    return prefix


def _rows(file: StoredValues, prefix: Values) -> list[ArrayLike]:
    if is_large(len(prefix)) and is_one_window(file.part):
        return [file]
    return list(np.asarray(file).reshape(len(file.part.heaps), -1))
