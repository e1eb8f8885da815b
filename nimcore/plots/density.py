"""Values against heaps: a dot for each of a few heaps, and else how many fall in each pixel."""

from itertools import pairwise

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from nimcore.base.arrays import Values
from nimcore.plots.style import COMMON, PERIOD, entitle, origin_of, whole_numbers
from nimcore.theory.periods import Period
from nimcore.values.tables import Table

# There are fewer cells than pixels, so that a cell with a single heap is never dropped.
_COLUMNS, _ROWS = 600, 400
_MOST_DOTS = 3000
# The palest colours are left out, so that a single heap stands out from none.
_COLOURS = ListedColormap(colormaps["magma_r"](np.linspace(0.14, 1, 256)))


def draw_values(figure: Figure, table: Table, heaps: range) -> None:
    """Where the period begins too early to be seen, a second panel shows the start."""
    period, panels = table.period, [heaps]
    early = period.preperiod + 3 * period.period if period else heaps[-1]
    if not heaps.start and 20 * early < heaps[-1]:
        panels.append(range(early + 1))
        figure.set_figheight(8)
    origin, less = origin_of(heaps)
    for axes, shown in zip(figure.subplots(len(panels), squeeze=False).flat, panels, strict=True):
        if len(shown) <= _MOST_DOTS + 1:
            _dots(axes, table, shown, origin)
        else:
            image = _image(axes, table, shown, origin, _ROWS // len(panels))
            figure.colorbar(image, ax=axes, label="heaps in a cell", pad=0.01, aspect=35)
        entitle(axes, table, f"heaps {shown[0]:,} to {shown[-1]:,}")
        whole_numbers(axes.xaxis, f"heap{less}")
        whole_numbers(axes.yaxis, table.game.value_kind.label)
        if period and not origin:
            _mark(axes, period, is_named=shown is heaps)


def count_cells(table: Table, upto: int, rows: int, first: int = 0) -> tuple[Values, int]:
    """Count the heaps in each band of values and column. Also return the values in a band."""
    pieces = table.pieces(heaps := range(first, upto + 1))
    largest = max(int(table.present(values).max(initial=0)) for _, values in pieces)
    # A band's size is a power of two, so that rare and common values share every band alike.
    halvings = (largest // rows).bit_length()
    columns = min(_COLUMNS, len(heaps))
    counts = np.zeros(((largest >> halvings) + 1, columns), np.int64)
    edges = [first + column * len(heaps) // columns for column in range(columns + 1)]
    for column, (start, stop) in enumerate(pairwise(edges)):
        for _, piece in table.pieces(range(start, stop)):
            values = table.present(piece)
            bands = (values >> halvings if halvings else values).astype(np.intp)
            counts[:, column] += np.bincount(bands, minlength=len(counts))
    return counts, 1 << halvings


def _dots(axes: Axes, table: Table, heaps: range, origin: int) -> None:
    values = table[heaps.start : heaps.stop]
    places = np.flatnonzero(values != (-1 if table.invalid is None else table.invalid))
    area, first = min(max(4000 / len(heaps), 4), 36), heaps.start - origin
    axes.scatter(first + places, values[places], area, COMMON, linewidths=0, zorder=3)


def _image(axes: Axes, table: Table, heaps: range, origin: int, rows: int) -> AxesImage:
    counts, band = count_cells(table, heaps[-1], rows, heaps.start)
    first, last, margin = heaps[0] - origin, heaps[-1] - origin, 0.01 * len(heaps)
    top = len(counts) * band - 0.5
    image = axes.imshow(
        np.ma.masked_equal(counts, 0),
        _COLOURS,
        LogNorm(1, max(int(counts.max()), 10)),
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=(first - 0.5, last + 0.5, -0.5, top),
    )
    # A margin keeps the frame off the first heaps and the extreme values.
    axes.set(xlim=(first - margin, last + margin), ylim=(-0.5 - 0.015 * top, 1.03 * top))
    return image


def _mark(axes: Axes, period: Period, is_named: bool) -> None:
    limits, start = axes.get_xlim(), period.preperiod
    saltus = f", saltus {period.saltus:,}" if period.saltus else ""
    axes.axvline(start, color=PERIOD, linewidth=1.4, dashes=(4, 3), label=f"preperiod {start:,}")
    label = f"period {period.period:,}{saltus}"
    axes.axvspan(start, start + period.period, color=PERIOD, alpha=0.17, linewidth=0, label=label)
    axes.set_xlim(limits)
    if is_named:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderpad=0)
