"""Building the tables that the guess runs by: where it loads from, and what a choice excludes."""

from typing import Any

import numpy as np

from nimcore.kernels.runtime.memory import aligned_zeros
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import VECTOR
from nimcore.kernels.splitting.chain import (
    AHEAD_PAD,
    AHEAD_ROW,
    BLOCK,
    NEAR_KEYS,
    OPEN_PLANE,
    ROW_PLANES,
    STEP,
    Chain,
)
from nimcore.kernels.splitting.costs import Layout
from nimcore.kernels.splitting.guess_kernel import STRETCH, Program
from nimcore.kernels.splitting.places import common_singles, squeeze, values_of_places
from nimcore.kernels.splitting.rules import Rules

# Offsets in a far tile. Fewer spend more time on swaps; more fall out of the first-level cache.
_TILE = 192
_MOST_TILES = 60  # the kernel has a bit for each
_GRAY_TURN = np.array([0, 1, 3, 2, 7, 6, 4, 5])  # the turn of `_pull` for each key's low bits


def build_program(
    rules: Rules, rare: Array, rare_values: Array, layout: Layout, stride: int
) -> Program:
    height, hot, singles = layout.height, layout.hot, common_singles(rules)
    offsets, keys = rare + rules.splits[0], squeeze(rare_values, rules.mask)
    # Assistants work a stretch ahead, so their offsets must reach back over two.
    near = int(np.searchsorted(offsets, 2 * STRETCH if layout.is_shared else STRETCH))
    close = int(np.searchsorted(rare, layout.horizon, "right"))
    near = close if close - near < 16 else near
    far = close - near
    far_tiles = min(-(-far // _TILE), _MOST_TILES)
    tiles = np.zeros(len(singles) + close, np.int64)
    tiles[len(singles) + near :] = 1 + np.arange(far) * far_tiles // max(far, 1)
    merged = height * stride if len(rules.splits) > 1 else 0
    origins = np.concatenate((-singles, merged - offsets[:close]))
    keys, targets = np.concatenate((0 * singles, keys[:close])), np.arange(hot)[:, None]
    planes = targets ^ (keys >> 3)
    exists = planes < height
    groups = (8 * (tiles * hot + targets) + _GRAY_TURN[keys & 7])[exists]
    groups = groups.astype(np.min_scalar_type(groups.max(initial=0)))  # short ones sort quicker
    sources = (planes * stride + origins)[exists][np.argsort(groups, kind="stable")]
    bounds = np.zeros(8 * (1 + far_tiles) * hot + 1, np.int32)
    np.cumsum(np.bincount(groups, minlength=len(bounds) - 1), out=bounds[1:])
    room = aligned_zeros(height * stride + merged)
    return Program(
        room,
        stride,
        height,
        hot,
        shifts=rules.splits - rules.splits[0],
        tiles=1 + far_tiles,
        sources=_narrowed(sources),
        bounds=bounds,
        distant=_narrowed(_options(rules, singles[:0], rare[close:], rare_values[close:])),
        far=aligned_zeros(hot * STRETCH),
    )


def _narrowed(numbers: Array) -> Array:
    """Flat, and in 32 bits if they fit, which leaves more of the cache to the planes."""
    return numbers.ravel().astype(np.int32 if abs(numbers).max(initial=0) < 2**31 else np.int64)


def _options(rules: Rules, singles: Array, rare: Array, rare_values: Array) -> Array:
    """Rows of an offset and the value that it XORs with, ascending."""
    offsets = np.concatenate((singles, (rare[:, None] + rules.splits).ravel()))
    values = np.concatenate((0 * singles, np.repeat(rare_values, len(rules.splits))))
    return np.column_stack((offsets, values))[np.argsort(offsets, kind="stable")]


def build_chain(
    rules: Rules, rare: Array, rare_values: Array, layout: Layout, stride: int, dtype: np.dtype[Any]
) -> Chain:
    """The chain for a run that starts at an even heap."""
    hot, options = layout.hot, _options(rules, common_singles(rules), rare, rare_values)
    row = np.dtype("u8" if hot > 4 or dtype.itemsize > 1 else "u4" if hot > 2 else "u2")
    offsets, keys = options[options[:, 0] < BLOCK].T
    keys = squeeze(keys, rules.mask)

    places = np.arange(8 * layout.height)[:, None]
    ahead = aligned_zeros(len(places) * AHEAD_ROW, row).reshape(-1, AHEAD_ROW)
    # NumPy shifts a bit clean out of a word, so places past a row's end mark nothing.
    bits = np.left_shift(1, (places ^ keys).astype(row), dtype=row)
    np.bitwise_or.at(ahead, (places, AHEAD_PAD + offsets), bits)
    np.invert(ahead, out=ahead)

    # Offsets that are equal go in separate tables.
    table = np.arange(len(offsets)) - np.searchsorted(offsets, offsets)
    tables = np.full((table.max(initial=-1) + 1, 2, BLOCK), 0xFFFF, np.uint16)
    tables[table, 0, BLOCK - offsets], tables[table, 1, BLOCK - offsets] = keys, 0
    nearby = aligned_zeros(NEAR_KEYS + tables.size, np.uint16)
    nearby[OPEN_PLANE:NEAR_KEYS], nearby[NEAR_KEYS:] = ROW_PLANES, tables.ravel()

    excluded = aligned_zeros(max(layout.height, ROW_PLANES) * BLOCK)
    excluded[hot * BLOCK :] = 255
    value_of = values_of_places(len(places), rules)
    return Chain(
        adjacent=ahead[:, AHEAD_PAD : AHEAD_PAD + STEP].copy(),
        ahead=ahead,
        is_tight=bool(offsets.min(initial=BLOCK) <= 2),
        effects=np.hstack(((places >> 3) * stride, 1 << (places & 7), value_of)),
        hot=hot,
        places=len(places),
        options=_narrowed(options),
        nearby=nearby,
        rows=aligned_zeros(BLOCK, row),
        guessed=aligned_zeros(BLOCK, dtype),
        excluded=excluded,
        seen=aligned_zeros(max(2 << int(value_of.max()).bit_length(), VECTOR)),
        good=aligned_zeros(1, np.int64),
    )
