"""Choosing, as the values come, between marking and guessing."""

from nimcore.games.base import SplittingCode
from nimcore.kernels.runtime.method import Array, Method
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.splitting import costs
from nimcore.kernels.splitting.costs import NEVER
from nimcore.kernels.splitting.marker import OPENING, Marker
from nimcore.kernels.splitting.pipeline import Pipeline
from nimcore.kernels.splitting.rules import kernel_rules
from nimcore.theory.sparse_space import Census, SparseSpace

# Guessing is not tried until this many heaps in a row are common.
_QUIET = 512
# Rare heaps thin out, so the next gap between them is likely to be longer than the last. Starting
# to guess may therefore cost this many times what guessing the last gap would have saved.
_BOLDNESS = 8


class OctalMethod(Method):
    """The values of an octal code, or of Grundy's game."""

    def __init__(self, code: SplittingCode, threads: int) -> None:
        self._rules = kernel_rules(code, SparseSpace())
        self._team, self._reached = Team(threads), 0
        self._forget()

    def __exit__(self, *_: object) -> None:
        self._team.dismiss()

    def _forget(self) -> None:
        self._rules = self._rules._replace(mask=0, by_parity=0)
        self._census = Census(self._rules.splits.tolist())
        self._marker = Marker(self._rules.splits, self._team)
        self._pipeline = Pipeline(self._team)
        self._quiet, self._has_just_failed = _QUIET, False
        self._guessing_since = 0

    def advance(self, values: Array, start: int, stop: int) -> int:
        if start != self._reached:
            self._forget()
        self._reached = -1  # If this call is interrupted, the next one starts afresh.
        self._reached = self._advance(values, start, stop)
        return self._reached

    def _advance(self, values: Array, start: int, stop: int) -> int:
        if start < OPENING:
            return self._marker.open(values, start, stop, self._rules)
        if not self._pipeline.is_running:
            census = self._census
            census.update(values[:start])
            mask, by_parity, _ = census.space
            self._rules = self._rules._replace(mask=mask, by_parity=int(by_parity))
            quiet = self._quiet_needed(len(values) - start)
            if start - census.last_rare <= quiet or self._has_just_failed:
                self._has_just_failed = False
                return self._marker.advance(values, start, stop, self._rules, census, quiet)
            self._pipeline.start(values, start, self._rules, census.rare, census.largest)
            self._guessing_since = start
        reached = self._pipeline.advance(values, start, stop, 0, len(values))
        if not self._pipeline.is_running:
            # Where rare heaps keep coming, wait longer before paying for another start.
            was_short = reached - self._guessing_since < 4 * self._quiet
            self._quiet = 2 * self._quiet if was_short else max(self._quiet // 2, _QUIET)
            self._has_just_failed = True
        return reached if reached > start else self._advance(values, start, stop)

    def _quiet_needed(self, heaps_left: int) -> int:
        """Return how many common heaps in a row would make guessing worth a try."""
        rules, census = self._rules, self._census
        if not rules.mask:
            return NEVER
        game = rules, census.rare, census.largest
        gain = costs.marking(*game) - costs.guessing(*game)
        starting = costs.starting(*game)
        is_learned = self._pipeline.certifier.width > census.largest
        learning = 0 if is_learned else costs.learning(rules, census.largest)
        if gain * heaps_left <= starting + learning:
            return NEVER
        return max(self._quiet, int(starting / gain / _BOLDNESS)) + len(rules.digits)
