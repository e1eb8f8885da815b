"""Pictures with a coloured cell for each position: a folded sequence, and two piles."""

import math
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nimcore.base.arrays import Values
from nimcore.games.value_kinds import GRUNDY, OUTCOME
from nimcore.plots.style import RARE, entitle, whole_numbers
from nimcore.theory.appearances import apparent_period, chance_agreement, near_shifts
from nimcore.values.tables import Table

# Past this many rows or columns, evenly spaced ones are shown. Outcomes make a mosaic, which that
# would spoil, so their picture grows to hold more.
_MOST_LINES, _MOST_LINES_OF_OUTCOMES = 1200, 4096
# Up to this many rows and columns, the usual picture has a few pixels for every cell.
_FEW_LINES = 200
# Up to this many rows and columns, each cell has its value written in it.
_WRITTEN_ROWS, _WRITTEN_COLUMNS = 32, 40
_MOST_MARKS = 50_000
# The width of a folded plot is judged by this many last heaps.
_MOST_STUDIED = 1 << 24


def draw_folded(figure: Figure, table: Table, heaps: range, width: int | None) -> None:
    """At a multiple of the period, the columns turn to stripes from the preperiod on."""
    period, note = table.period, ""
    if width is None:
        width, note = (period.period, "") if period else _likely_width(table, heaps)
    width = min(width, len(heaps))
    # The first row starts at a multiple of the width, so that a column is one residue.
    skipped = heaps.start % width
    first, height = heaps.start - skipped, (skipped + len(heaps) - 1) // width + 1
    down, across = _step(table, height), _step(table, width)
    places = np.add.outer(np.arange(0, height, down) * width, np.arange(0, width, across)) - skipped
    inside = np.clip(places, 0, len(heaps) - 1)
    shown = table[inside.astype(object if heaps.stop >> 62 else np.int64) + heaps.start]
    axes = figure.subplots()
    _cells(axes, table, np.ma.masked_where(places != inside, shown), down, across, "upper")
    whole_numbers(axes.xaxis, f"heap mod {width:,}" + _every(across, "column"))
    whole_numbers(axes.yaxis, "first heap of the row" + _every(down, "row"))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda row, _: f"{first + round(row) * width:,}"))
    entitle(axes, table, f"heaps {heaps[0]:,} to {heaps[-1]:,} in rows of {width:,}{note}")
    if period and period.preperiod in heaps:
        row, column = divmod(period.preperiod - first, width)
        axes.plot(
            np.array([0, column, column, width]) - 0.5,
            np.array([row + 1, row + 1, row, row]) - 0.5,
            color=RARE,
            linewidth=2.5,
            label=f"preperiod {period.preperiod:,}, period {period.period:,}",
            scalex=False,
            scaley=False,
        )
        figure.legend(loc="outside lower center", frameon=False)
    _give_whole_pixels(figure, table)


def _likely_width(table: Table, heaps: range) -> tuple[int, str]:
    """Return a width and a note for the title: a likely period, or else the side of a square."""
    values = table[max(heaps.start, heaps.stop - _MOST_STUDIED) : heaps.stop]
    if apparent := apparent_period(values):
        return apparent.period, ", an apparent period (not proved)"
    # An agreement shows as stripes once it is a tenth of the way from chance to 1.
    if (near := near_shifts(values)) and near[0].agreement > 0.1 + 0.9 * chance_agreement(values):
        return near[0].period, ", a shift that nearly repeats"
    return math.isqrt(len(heaps) - 1) + 1, ""


def draw_grid(figure: Figure, table: Table, firsts: tuple[int, int]) -> None:
    """The first pile runs upwards. Losing positions are marked, even between the cells shown."""
    values = table.values[firsts[0] :, firsts[1] :]
    height, width = values.shape
    down, across = _step(table, height), _step(table, width)
    figure.set_size_inches(8.6, 7.6)
    figure.set_layout_engine("compressed")
    axes = figure.subplots()
    is_written = _cells(axes, table, values[::down, ::across], down, across, "lower", firsts)
    if max(height, width) <= 3 * min(height, width):
        axes.set_aspect("equal")
    whole_numbers(axes.xaxis, "second pile" + _every(across, "column"))
    whole_numbers(axes.yaxis, "first pile" + _every(down, "row"))
    start = "from {:,} and {:,} ".format(*firsts) if any(firsts) else ""
    entitle(axes, table, "piles {}to {:,} and {:,}".format(start, *table.bounds))
    losing = values == 0
    if table.game.value_kind is GRUNDY and 0 < np.count_nonzero(losing) <= _MOST_MARKS:
        rows, columns = (np.argwhere(losing) + firsts).T
        area = max((380 / max(height, width, 9)) ** 2, 1)
        face, edge = ("none", 1.6) if is_written else (RARE, 0)
        marks = axes.scatter(
            columns, rows, area, facecolors=face, edgecolors=RARE, linewidths=edge, label="loss"
        )
        marks.set_rasterized(len(rows) > 5000)
        figure.legend(loc="outside lower center", frameon=False, markerscale=8 / math.sqrt(area))
    _give_whole_pixels(figure, table)


def _cells(
    axes: Axes,
    table: Table,
    values: Values,
    down: int,
    across: int,
    origin: str,
    firsts: tuple[int, int] = (0, 0),
) -> bool:
    """Draw the cells and their colour bar. Returns whether the values are written in them."""
    cells = np.ma.asarray(values)
    if table.invalid is not None:
        cells = np.ma.masked_equal(cells, table.invalid)
    height, width = cells.shape
    scale = Normalize(0, max(float(cells.filled(0).max()), 1))
    low, left = firsts
    ends = (low - 0.5, low + height * down - 0.5)
    bottom, top = ends if origin == "lower" else ends[::-1]
    image = axes.imshow(
        cells,
        colormaps["viridis"],
        scale,
        aspect="auto",
        interpolation="nearest",
        interpolation_stage="data",
        origin="lower" if origin == "lower" else "upper",
        extent=(left - 0.5, left + width * across - 0.5, bottom, top),
    )
    axes.autoscale(False)
    is_whole = cells.dtype.kind != "f"
    ticks = MaxNLocator(integer=is_whole)
    axes.figure.colorbar(
        image, label=table.game.value_kind.label, ticks=ticks, pad=0.015, aspect=35
    )
    is_written = height <= _WRITTEN_ROWS and width <= _WRITTEN_COLUMNS and is_whole
    if is_written:
        write = partial(axes.text, size=7, ha="center", va="center_baseline")
        for row, column in np.argwhere(~np.ma.getmaskarray(cells)):
            value = cells[row, column]
            colour = "black" if scale(value) > 0.55 else "white"
            write(left + column, low + row, str(value), color=colour)
    return is_written


def _give_whole_pixels(figure: Figure, table: Table) -> None:
    """Size a large picture of outcomes so that every cell has the same pixels, one at least."""
    axes, bar = figure.axes
    height, width = np.shape(axes.images[0].get_array())  # type: ignore[arg-type]
    if table.game.value_kind is not OUTCOME or max(height, width) <= _FEW_LINES:
        return
    down, across = max(1000 // height, 1), max(1000 // width, 1)
    if axes.get_aspect() != "auto":
        down = across = min(down, across)
    height, width = height * down, width * across
    # The text grows with the picture. An inch is a power of two pixels, so sizes in it are exact.
    inch = 128 << (max(height, width) // 1500).bit_length()
    left, low, right, high = 5 * inch // 4, inch, 5 * inch // 4, inch // 2
    whole = np.array([max(left + width + right, 7 * inch), low + height + high])
    figure.set_layout_engine("none")
    figure.set_dpi(inch)
    figure.set_size_inches(*whole / inch)
    axes.set_aspect("auto")
    bar.set_box_aspect(None)
    for part, box in (axes, (left, width)), (bar, (left + width + inch // 4, inch // 6)):
        part.set_axes_locator(None)  # type: ignore[arg-type]
        part.set_position(tuple(np.array([box[0], low, box[1], height]) / np.tile(whole, 2)))
    axes.spines[:].set_position(("outward", 2))  # The frame would hide the outermost cells.


def _step(table: Table, count: int) -> int:
    is_outcomes = table.game.value_kind is OUTCOME
    return -(-count // (_MOST_LINES_OF_OUTCOMES if is_outcomes else _MOST_LINES))


def _every(step: int, line: str) -> str:
    return f" (one {line} in {step:,} shown)" if step > 1 else ""
