"""Choosing, as the values come, between marking and guessing."""

from collections.abc import Sequence

import numpy as np

from nimcore.kernels.runtime.method import Array, Method
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.splitting.census import Census
from nimcore.kernels.splitting.certifier import Certifier
from nimcore.kernels.splitting.guesser import can_guess, quickest_guesser
from nimcore.kernels.splitting.marker import NEVER, OPENING, Marker
from nimcore.kernels.splitting.pipeline import Pipeline
from nimcore.kernels.splitting.rules import Rules

_QUIET = 512  # heaps without a rare one before guessing is tried
_RELEARN = 32  # witnesses are learned afresh when the table has grown this many times


class OctalMethod(Method):
    """The values of an octal code, or with `unequal` and the one digit 4, of Grundy's game."""

    def __init__(self, digits: Sequence[int], threads: int, unequal: bool = False) -> None:
        code = np.array(digits, np.uint8)
        self._rules = Rules(code, np.flatnonzero(code & 2), np.flatnonzero(code & 4), int(unequal))
        self._team, self._reached = Team(threads), 0
        self._forget()

    def __exit__(self, *_: object) -> None:
        self._team.dismiss()

    def _forget(self) -> None:
        self._rules = self._rules._replace(mask=0, by_parity=0)
        self._census = Census(self._rules.splits.tolist())
        self._marker = Marker(self._rules.splits, self._team)
        self._pipeline: Pipeline | None = None
        self._certifier: Certifier | None = None
        self._quiet, self._has_just_failed = _QUIET, False
        self._guessing_since = self._learned_at = 0

    def advance(self, values: Array, start: int, stop: int) -> int:
        if start != self._reached:
            self._forget()
        self._reached = -1  # in case of an interruption
        self._reached = self._advance(values, start, stop)
        return self._reached

    def _advance(self, values: Array, start: int, stop: int) -> int:
        if start < OPENING:
            return self._marker.open(values, start, stop, self._rules)
        if self._pipeline is None:
            census = self._census
            census.update(values[:start])
            mask, by_parity, _ = census.mask
            self._rules = self._rules._replace(mask=mask, by_parity=int(by_parity))
            quiet = self._quiet + len(self._rules.digits)
            # Learning the witnesses costs about as much as marking this many heaps.
            learning = census.largest**2 // 2
            is_wasteful = start < learning // 4 or len(values) - start < learning
            if is_wasteful or not mask or not can_guess(census.largest, mask, census.last_rare):
                quiet = NEVER
            if start - census.last_rare <= quiet or self._has_just_failed:
                self._has_just_failed = False
                return self._marker.advance(values, start, stop, self._rules, census, quiet)
            self._pipeline = self._start_guessing(values, start)
        reached = self._guess(self._pipeline, values, start, stop)
        return reached if reached > start else self._advance(values, start, stop)

    def _start_guessing(self, values: Array, start: int) -> Pipeline:
        rare, largest, team = self._census.rare, self._census.largest, self._team
        guesser = quickest_guesser(values, start, self._rules, rare, largest, team.size)
        certifier, self._guessing_since = self._certifier, start
        if certifier is None or certifier.width < guesser.top:
            certifier = self._relearn(values, start, 1 << (guesser.top - 1).bit_length())
        return Pipeline(guesser, certifier, self._rules, team)

    def _relearn(self, values: Array, start: int, width: int) -> Certifier:
        self._certifier = Certifier(values, start, self._rules, width, NEVER)
        self._learned_at = start
        return self._certifier

    def _guess(self, pipeline: Pipeline, values: Array, start: int, stop: int) -> int:
        if start >= _RELEARN * self._learned_at:
            pipeline.certifier = self._relearn(values, start, pipeline.certifier.width)
        reached = pipeline.advance(values, start, min(stop, _RELEARN * self._learned_at))
        if pipeline.has_failed:
            # Where rare heaps keep coming, wait longer before paying for another start.
            was_short = reached - self._guessing_since < 4 * self._quiet
            self._quiet = 2 * self._quiet if was_short else max(self._quiet // 2, _QUIET)
            self._pipeline, self._has_just_failed = None, True
        return reached
