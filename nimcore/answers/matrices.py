"""Zero-sum matrix games, in which the row player wants the larger payoff."""

import numpy as np

from nimcore.base.arrays import Values
from nimcore.errors import NimcoreError

# Games joined into one linear program, so that the solver's overhead is shared.
_BATCH_ENTRIES = 4096
_OPTIONS: dict[str, bool | float | str] = {
    "output_flag": False,
    "solver": "simplex",
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
}


def strategies(payoffs: Values) -> tuple[Values, Values]:
    """Optimal mixtures of the rows and of the columns of one game."""
    worst, best = payoffs.min(axis=1), payoffs.max(axis=0)
    if worst.max() == best.min():
        return np.eye(len(worst))[worst.argmax()], np.eye(len(best))[best.argmin()]
    rows, columns = _solve(payoffs[None])
    return _neat(rows[0]), _neat(columns[0])


def mixed_values(games: Values) -> Values:
    """The value of each of a stack of games that have no saddle point."""
    step = max(_BATCH_ENTRIES // games[0].size, 1)
    batches = (games[start : start + step] for start in range(0, len(games), step))
    rows = np.concatenate([_solve(batch)[0] for batch in batches])
    return _neat(np.einsum("gr,grc->gc", rows, games).min(axis=1))


def _neat(values: Values) -> Values:
    """Halves and quarters are common, and should not come out as 0.49999999999999994."""
    neat = np.round(values * 2**24) / 2**24
    return np.asarray(np.where(abs(values - neat) < 1e-15, neat, values))


def _solve(games: Values) -> tuple[Values, Values]:
    import highspy

    count, height, width = games.shape
    # Scaled to lie from 1 to 2: find the least total weight of rows that gives each column 1.
    least = games.min(axis=(1, 2), keepdims=True)
    scaled = 1 + (games - least) / (games.max(axis=(1, 2), keepdims=True) - least)
    solver = highspy.Highs()
    for name, value in _OPTIONS.items():
        solver.setOptionValue(name, value)
    weights, limits = count * height, count * width
    solver.addVars(weights, np.zeros(weights), np.full(weights, np.inf))
    solver.changeColsCost(weights, np.arange(weights, dtype=np.int32), np.ones(weights))
    # Each column of each game is one limit, on the weights of that game's rows.
    places = np.arange(weights, dtype=np.int32).reshape(count, height).repeat(width, axis=0)
    starts = np.arange(0, games.size, height, dtype=np.int32)
    bounds = np.ones(limits), np.full(limits, np.inf)
    solver.addRows(limits, *bounds, games.size, starts, places.ravel(), scaled.mT.ravel())
    solver.run()
    if (status := solver.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
        raise NimcoreError(f"HiGHS could not solve a matrix game: {status.name}.")
    solved = solver.getSolution()
    rows = np.maximum(solved.col_value, 0).reshape(count, height)
    columns = np.maximum(solved.row_dual, 0).reshape(count, width)
    return rows / rows.sum(axis=1, keepdims=True), columns / columns.sum(axis=1, keepdims=True)
