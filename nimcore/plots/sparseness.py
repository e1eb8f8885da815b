"""Rare and common values under the best mask."""

import numpy as np
from matplotlib.figure import Figure

from nimcore.errors import BadInput
from nimcore.plots.style import COMMON, RARE, entitle, value_name, whole_numbers
from nimcore.studies.counting import pieces, rare_in, splitting_places, take_census
from nimcore.studies.statistics import histogram_of
from nimcore.theory.sparse_space import Mask
from nimcore.values.tables import Table

_MOST_BARS = 1024
_COLUMNS, _ROWS = 900, 512


def draw_histogram(figure: Figure, table: Table, upto: int) -> None:
    census = take_census(table, upto)
    totals, mask = np.array(histogram_of(table, census) or [0]), census.mask
    rare = np.zeros_like(totals)
    if mask and census.counts is not None:
        odd = np.bitwise_count(np.arange(len(totals)) & mask.mask) & 1
        for parity in (0, 1):
            flip = (parity + splitting_places(table.game)[0]) & 1 if mask.by_parity else 0
            rare += census.counts[: len(totals), parity] * (odd == flip)
    band = -(-len(totals) // _MOST_BARS)
    starts = np.arange(0, len(totals), band)
    totals, rare = np.add.reduceat(totals, starts), np.add.reduceat(rare, starts)
    axes = figure.subplots()
    # One outline for each colour draws far faster than a bar for each value.
    gap = 0.1 * band if len(starts) <= 128 else 0
    edges = np.column_stack([starts - 0.5 + gap, starts - 0.5 + band - gap]).ravel()
    for heights, colour, label in (
        (totals, COMMON, f"common: {totals.sum() - rare.sum():,}"),
        (rare, RARE, f"rare: {rare.sum():,}"),
    ):
        steps = np.column_stack([heights, 0 * heights]).ravel()[:-1]
        axes.stairs(steps, edges, fill=True, color=colour, linewidth=0, label=label)
    axes.set_ylim(0.6, 2 * max(totals.max(), 5))
    axes.set(yscale="log", ylabel="heaps" if band == 1 else f"heaps for each {band:,} values")
    whole_numbers(axes.xaxis, value_name(table.game))
    entitle(axes, table.game, f"values of heaps 1 to {upto:,}")
    if mask:
        figure.legend(loc="outside lower center", ncols=2, frameon=False, title=_named(mask))


def draw_rare(figure: Figure, table: Table, upto: int) -> None:
    """Each rare heap's value, and their running count, against the heap's logarithm."""
    census = take_census(table, upto)
    mask, largest = census.mask, census.max or 0
    if mask is None:
        raise BadInput(f"{table.game} has no mask over these heaps. Draw another kind.")
    band, per_column = largest // _ROWS + 1, np.log(upto + 1) / _COLUMNS
    counts = np.zeros((_COLUMNS + 1) * _ROWS, np.int64)
    for first, values in pieces(table, census.last_rare or 0):
        found = rare_in(table, mask, first, values)
        columns = np.rint(np.log(first + found) / per_column).astype(np.intp)
        cells = columns * _ROWS + values[found].astype(np.intp) // band
        counts += np.bincount(cells, minlength=len(counts))
    grid = counts.reshape(-1, _ROWS)
    heaps = np.exp(np.arange(len(grid)) * per_column)
    above, below = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    columns, rows = grid.nonzero()
    area = 20 if len(rows) < 200 else 6 if len(rows) < 5000 else 1.5
    above.scatter(heaps[columns], rows * band, area, RARE, linewidths=0, rasterized=area < 6)
    above.set_ylim(-0.04 * largest - 0.5, 1.04 * largest + 0.5)
    below.step(heaps, grid.sum(axis=1).cumsum(), RARE, where="post")
    below.set(xscale="log", xlim=(0.8, 1.2 * upto), xlabel="heap")
    below.set_ylim(0, 1.08 * max(mask.rare, 1))
    whole_numbers(above.yaxis, value_name(table.game))
    whole_numbers(below.yaxis, "rare heaps so far")
    last = f", the last at {census.last_rare:,}" if mask.rare else ""
    entitle(above, table.game, f"{mask.rare:,} rare heaps up to {upto:,}{last} ({_named(mask)})")


def _named(mask: Mask) -> str:
    return f"mask {mask.mask}" + " with the heap's parity" * mask.by_parity
