"""What the pictures share. The colours stay apart for colour-blind readers."""

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nimcore.games import Game

COMMON = "#1f5fa8"
RARE = "#d9560b"
PERIOD = "#12936a"

_LONGEST_NAME = 40


def entitle(axes: Axes, game: Game, subject: str) -> None:
    name = game.spec
    name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
    axes.set_title(f"{name}: {subject}", loc="left", parse_math=False)


def whole_numbers(axis: Axis, label: str) -> None:
    axis.set_label_text(label)
    axis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda number, _: f"{round(number):,}"))
