"""Choosing between a longer prefix and the sliding window. Importing this imports Numba."""

from dataclasses import replace

import numpy as np

from nimcore.base.jobs import Job
from nimcore.engine.runs import Run
from nimcore.errors import BadInput
from nimcore.hunts.sliding import Slider, can_slide, usual_gap
from nimcore.kernels.runtime.team import Team
from nimcore.theory.sparse_space import Census
from nimcore.values.hunts import Hunt

# A prefix grows by itself no further. The window and a checkpoint each hold a copy of it.
MOST_PREFIX_BYTES = 1 << 26
_FIRST_PREFIX = 1 << 10
_USUAL_PREFIX = 1 << 20
# A game that shows no sparse space by here is refused. Twice as far takes four times as long.
_LAST_CHANCE = 1 << 17
_SPARSE = 16  # heaps for each rare one, at the least
# Rare heaps seem to have ceased when the prefix is this many times as long as the window.
_QUIET = 8


class Hunter:
    """Takes a hunt further. The job is told the heaps settled."""

    def __init__(
        self,
        hunt: Hunt,
        threads: int,
        prefix: int | None,
        gap: int | None,
        job: Job,
    ) -> None:
        self._state: Hunt | Slider = hunt
        self._run: Run | None = None
        self._threads, self._gap, self._job = threads, gap, job
        self._least, self._last_chance = prefix or _USUAL_PREFIX, max(prefix or 0, _LAST_CHANCE)

    def snapshot(self) -> Hunt:
        """The hunt as it stands, whenever and however the work was stopped."""
        hunt = self._state.hunt if isinstance(self._state, Slider) else self._state
        return hunt if self._run is None else _with_prefix(hunt, self._run)

    def pursue(self, stop: int) -> None:
        """Go on to a period, `stop` heaps, the job's end or a heap that stays unsettled."""
        is_stuck = False
        while not (hunt := self.snapshot()).period and hunt.count < stop:
            length = len(hunt.prefix)
            most = max(MOST_PREFIX_BYTES // hunt.prefix.itemsize, self._least)
            if length >= (self._last_chance if hunt.code.splits else most):
                _check_sparse(hunt)
            is_ready = not is_stuck and can_slide(hunt) and length >= _QUIET * hunt.window_length
            if is_ready and length >= self._least:
                is_stuck = self._slide(hunt, stop)
            elif length < most:
                wanted = self._least if is_ready else max(2 * length, _FIRST_PREFIX)
                self._lengthen(hunt, min(wanted, most, stop), stop)
                is_stuck = False
            else:
                self._state = replace(hunt, unsettled=hunt.count)
                return
            if self._job.is_over:
                return

    def _lengthen(self, hunt: Hunt, length: int, stop: int) -> None:
        self._state = hunt
        self._run = run = Run(hunt.game, self._threads, hunt.prefix)
        job = self._job.stage(lambda done, _: (max(done, hunt.count), stop))
        run.extend(length - 1, job, until_proved=True)
        run.prove()
        self._state, self._run = self.snapshot(), None

    def _slide(self, hunt: Hunt, stop: int) -> bool:
        """Returns whether it stopped at a heap that the window cannot settle."""
        team = Team(self._threads)
        try:
            hunt = replace(hunt, gap=self._gap or hunt.gap or usual_gap(hunt))
            self._state = slider = Slider(hunt, team)
            while slider.hunt.count < stop and not (slider.hunt.period or slider.is_stuck):
                slider.advance(stop)
                self._job.report(slider.hunt.count, stop)
                if self._job.is_over:
                    break
            slider.pause()
            return slider.is_stuck
        finally:
            team.dismiss()


def _check_sparse(hunt: Hunt) -> None:
    length = len(hunt.prefix)
    if not hunt.mask or len(hunt.rare) > length // _SPARSE:
        raise BadInput(
            f"{hunt.game} cannot be hunted: its first {length:,} heaps prove no period and show no "
            f"sparse space (under any mask, more than one in {_SPARSE} is rare). Use `nimcore "
            "period`, or give it longer to thin out with a larger --prefix."
        )


def _with_prefix(hunt: Hunt, run: Run) -> Hunt:
    """`hunt` with the values of `run` for its prefix."""
    values = run.values
    if len(values) < hunt.count:
        return replace(
            hunt,
            prefix=values,
            waypoints=tuple(point for point in hunt.waypoints if point.heap > len(values)),
            landmarks=tuple(mark for mark in hunt.landmarks if mark.heap > len(values)),
            period=run.period,
            unsettled=None,
        )
    census = Census(hunt.code.splits)
    census.update(values)
    return Hunt(
        hunt.game,
        values,
        census.histogram.sum(axis=1)[: census.largest + 1],
        max_at=1 + int(values[1:].argmax()) if len(values) > 1 else 0,
        mask=census.space.mask,
        by_parity=census.space.by_parity,
        rare=census.rare.astype(np.int64),
        period=run.period,
        path=hunt.path,
        replayer=hunt.replayer,
    )
