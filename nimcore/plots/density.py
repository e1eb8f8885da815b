"""Values against heaps: a dot for each of a few heaps, and else how many fall in each pixel."""

from itertools import pairwise

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from nimcore.base.arrays import Values
from nimcore.plots.style import COMMON, PERIOD, entitle, whole_numbers
from nimcore.theory.periods import Period
from nimcore.values.tables import Table

# Fewer than the picture has pixels, so that a cell with a single heap is never dropped.
_COLUMNS, _ROWS = 600, 400
_MOST_DOTS = 3000
# The palest colours are left out, so that a single heap stands out from none.
_COLOURS = ListedColormap(colormaps["magma_r"](np.linspace(0.14, 1, 256)))


def draw_values(figure: Figure, table: Table, upto: int) -> None:
    """Where the period begins too early to be seen, a second panel shows the start."""
    period = table.period
    start = period.preperiod + 3 * period.period if period else upto
    ends = [upto, start] if 20 * start < upto else [upto]
    if len(ends) > 1:
        figure.set_figheight(8)
    for axes, last in zip(figure.subplots(len(ends), squeeze=False).flat, ends, strict=True):
        if last <= _MOST_DOTS:
            _dots(axes, table, last)
        else:
            image = _image(axes, table, last, _ROWS // len(ends))
            figure.colorbar(image, ax=axes, label="heaps in a cell", pad=0.01, aspect=35)
        entitle(axes, table.game, f"heaps 0 to {last:,}")
        whole_numbers(axes.xaxis, "heap")
        whole_numbers(axes.yaxis, table.game.value_kind.label)
        if period:
            _mark(axes, period, is_named=last == upto)


def count_cells(table: Table, upto: int, rows: int) -> tuple[Values, int]:
    """Heaps by band of values and by column, and the number of values in a band."""
    pieces = table.pieces(range(upto + 1))
    largest = max(int(table.present(values).max(initial=0)) for _, values in pieces)
    # A power of two, so that rare and common values share every band alike.
    halvings = (largest // rows).bit_length()
    columns = min(_COLUMNS, upto + 1)
    counts = np.zeros(((largest >> halvings) + 1, columns), np.int64)
    edges = [column * (upto + 1) // columns for column in range(columns + 1)]
    for column, (start, stop) in enumerate(pairwise(edges)):
        for _, piece in table.pieces(range(start, stop)):
            values = table.present(piece)
            bands = (values >> halvings if halvings else values).astype(np.intp)
            counts[:, column] += np.bincount(bands, minlength=len(counts))
    return counts, 1 << halvings


def _dots(axes: Axes, table: Table, upto: int) -> None:
    values = table[: upto + 1]
    heaps = np.flatnonzero(values != (-1 if table.invalid is None else table.invalid))
    area = min(max(4000 / (upto + 1), 4), 36)
    axes.scatter(heaps, values[heaps], area, COMMON, linewidths=0, zorder=3)


def _image(axes: Axes, table: Table, upto: int, rows: int) -> AxesImage:
    counts, band = count_cells(table, upto, rows)
    top = len(counts) * band - 0.5
    image = axes.imshow(
        np.ma.masked_equal(counts, 0),
        _COLOURS,
        LogNorm(1, max(int(counts.max()), 10)),
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=(-0.5, upto + 0.5, -0.5, top),
    )
    # A margin keeps the frame off the first heaps and the extreme values.
    axes.set(xlim=(-0.01 * upto, 1.01 * upto), ylim=(-0.5 - 0.015 * top, 1.03 * top))
    return image


def _mark(axes: Axes, period: Period, is_named: bool) -> None:
    limits, start = axes.get_xlim(), period.preperiod
    saltus = f", saltus {period.saltus:,}" if period.saltus else ""
    axes.axvline(start, color=PERIOD, linewidth=1.4, dashes=(4, 3), label=f"preperiod {start:,}")
    axes.axvspan(
        start,
        start + period.period,
        color=PERIOD,
        alpha=0.17,
        linewidth=0,
        label=f"period {period.period:,}{saltus}",
    )
    axes.set_xlim(limits)
    if is_named:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderpad=0)
