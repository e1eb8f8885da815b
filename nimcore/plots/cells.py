"""Pictures with a coloured cell for each position: a folded sequence, and two piles."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nimcore.base.arrays import Values
from nimcore.games.kinds import GRUNDY
from nimcore.plots.style import RARE, entitle, whole_numbers
from nimcore.values.tables import Table

# Past this many rows or columns, evenly spaced ones are shown.
_MOST_LINES = 1200
# Up to this many rows and columns, each cell has its value written in it.
_WRITTEN_ROWS, _WRITTEN_COLUMNS = 32, 40
_MOST_MARKS = 50_000


def draw_folded(figure: Figure, table: Table, upto: int, width: int | None) -> None:
    """At a multiple of the period, the columns turn to stripes from the preperiod on."""
    period = table.period
    width = min(width or (period.period if period else math.isqrt(upto) + 1), upto + 1)
    height = upto // width + 1
    down, across = _step(height), _step(width)
    heaps = np.add.outer(np.arange(0, height, down) * width, np.arange(0, width, across))
    values = np.ma.masked_where(heaps > upto, table[np.minimum(heaps, upto)])
    axes = figure.subplots()
    _cells(axes, table, values, down, across, "upper")
    whole_numbers(axes.xaxis, f"heap mod {width:,}" + _every(across, "column"))
    whole_numbers(axes.yaxis, "first heap of the row" + _every(down, "row"))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda row, _: f"{round(row) * width:,}"))
    entitle(axes, table.game, f"heaps 0 to {upto:,} in rows of {width:,}")
    if period and period.preperiod <= upto:
        row, column = divmod(period.preperiod, width)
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


def draw_grid(figure: Figure, table: Table) -> None:
    """The first pile runs upwards. Losing positions are marked, even between the cells shown."""
    height, width = table.values.shape
    down, across = _step(height), _step(width)
    figure.set_size_inches(8.6, 7.6)
    figure.set_layout_engine("compressed")
    axes = figure.subplots()
    is_written = _cells(axes, table, table.values[::down, ::across], down, across, "lower")
    if max(height, width) <= 3 * min(height, width):
        axes.set_aspect("equal")
    whole_numbers(axes.xaxis, "second pile" + _every(across, "column"))
    whole_numbers(axes.yaxis, "first pile" + _every(down, "row"))
    entitle(axes, table.game, f"piles to {height - 1:,} and {width - 1:,}")
    losing = table.values == 0
    if table.game.value_kind is GRUNDY and 0 < np.count_nonzero(losing) <= _MOST_MARKS:
        rows, columns = losing.nonzero()
        area = max((380 / max(height, width, 9)) ** 2, 1)
        face, edge = ("none", 1.6) if is_written else (RARE, 0)
        marks = axes.scatter(
            columns, rows, area, facecolors=face, edgecolors=RARE, linewidths=edge, label="loss"
        )
        marks.set_rasterized(len(rows) > 5000)
        figure.legend(loc="outside lower center", frameon=False, markerscale=8 / math.sqrt(area))


def _cells(axes: Axes, table: Table, values: Values, down: int, across: int, origin: str) -> bool:
    """Returns whether the values are written in their cells."""
    cells = np.ma.asarray(values)
    if table.invalid is not None:
        cells = np.ma.masked_equal(cells, table.invalid)
    height, width = cells.shape
    scale = Normalize(0, max(float(cells.filled(0).max()), 1))
    ends = (-0.5, height * down - 0.5)
    bottom, top = ends if origin == "lower" else ends[::-1]
    image = axes.imshow(
        cells,
        colormaps["viridis"],
        scale,
        aspect="auto",
        interpolation="nearest",
        origin="lower" if origin == "lower" else "upper",
        extent=(-0.5, width * across - 0.5, bottom, top),
    )
    axes.autoscale(False)
    is_whole = cells.dtype.kind != "f"
    ticks = MaxNLocator(integer=is_whole)
    axes.figure.colorbar(
        image, label=table.game.value_kind.label, ticks=ticks, pad=0.015, aspect=35
    )
    is_written = height <= _WRITTEN_ROWS and width <= _WRITTEN_COLUMNS and is_whole
    if is_written:
        for row, column in np.argwhere(~np.ma.getmaskarray(cells)):
            value = cells[row, column]
            colour = "black" if scale(value) > 0.55 else "white"
            axes.text(
                column, row, str(value), color=colour, size=7, ha="center", va="center_baseline"
            )
    return is_written


def _step(count: int) -> int:
    return -(-count // _MOST_LINES)


def _every(step: int, line: str) -> str:
    return f" (one {line} in {step:,} shown)" if step > 1 else ""
