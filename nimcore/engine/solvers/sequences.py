"""The solvers of games whose tables grow heap by heap."""

from functools import partial

import numpy as np

from nimcore.base.counts import PAST_ANY_TABLE
from nimcore.engine.rehearsals import Rehearsal
from nimcore.engine.solvers.plain import Solver
from nimcore.games import game as parse_game
from nimcore.games.value_kinds import GRUNDY
from nimcore.kernels.runtime.method import Method
from nimcore.theory.sparse_space import SparseSpace

# A shorter table of an octal game is seldom guessed, so the kernels for that are not needed.
_GUESSED_HEAPS = 1 << 17


class HeapSolver(Solver):
    """A subclass gives the method for Grundy values, and may give a quicker one for outcomes.

    Outcomes grow heap by heap only in a subtraction game.
    """

    may_start_plainly = True

    def method(self, threads: int) -> Method:
        if self.game.value_kind is GRUNDY:
            return self.normal_method(threads)
        return self._from_values(threads) if self.game.is_misere else self.outcome_method(threads)

    def normal_method(self, threads: int) -> Method:
        raise NotImplementedError

    def outcome_method(self, threads: int) -> Method:
        return self._from_values(threads)

    def _from_values(self, threads: int) -> Method:
        from nimcore.kernels.subtraction.outcomes import FromValues

        return FromValues(self.normal_method(threads), self.game.is_misere)


class SplittingSolver(Solver):
    may_start_plainly = True

    def method(self, threads: int) -> Method:
        from nimcore.kernels.splitting.octal import OctalMethod

        return OctalMethod(self.rules.splitting_code, threads)

    def later_kernels(self, heaps: int) -> list[Rehearsal]:
        steps = ("certify", "guess") if heaps >= _GUESSED_HEAPS else ()
        return [partial(_rehearse_sparse, step) for step in steps]


def _rehearse_sparse(step: str) -> None:
    """Call the kernel of one `step` on the first values of a game that has a sparse space."""
    from nimcore.kernels.runtime.team import Team
    from nimcore.kernels.splitting.certifier import Certifier
    from nimcore.kernels.splitting.guesser import Guesser
    from nimcore.kernels.splitting.rules import kernel_rules

    game, values, count = parse_game("0.161"), np.zeros(1024, np.uint8), 0
    plain = Solver(game).plain_method()
    while count < 300:
        count = plain.advance(values, count, 300)
    assert game.splitting_code
    rules = kernel_rules(game.splitting_code, SparseSpace(mask=1))
    rare = np.flatnonzero(values[:count] % 2 == 0)[1:]
    if step == "certify":
        Certifier(count, Team(1)).refresh(values, count, 0, 64, rules, 0)
    else:
        guesser = Guesser(values, count, rules, rare, int(values.max()), Team(1))
        guesser.prepare(0)
        guesser.guess(values, count, count, False)


class CodeSolver(HeapSolver):
    def normal_method(self, threads: int) -> Method:
        from nimcore.kernels.codes import CodeMethod

        if self.rules.splitting_code:
            return SplittingSolver(self.rules).method(threads)
        return CodeMethod(self.rules.prefix, self.rules.cycle)


class SubtractionSolver(HeapSolver):
    def normal_method(self, threads: int) -> Method:
        from nimcore.kernels.subtraction import finite_method

        return finite_method(self.rules.heap_game().runs(PAST_ANY_TABLE), threads)

    def outcome_method(self, threads: int) -> Method:
        from nimcore.kernels.subtraction import finite_outcome_method

        return finite_outcome_method(self.rules.heap_game().runs(PAST_ANY_TABLE), threads)


class InfiniteSetSolver(HeapSolver):
    def normal_method(self, threads: int) -> Method:
        from nimcore.kernels.subtraction.scattered import ScatteredMoves

        return ScatteredMoves(self.rules.takes(), threads)

    def outcome_method(self, threads: int) -> Method:
        from nimcore.kernels.subtraction.sieve import OutcomeSieve

        return OutcomeSieve(self.rules.takes(), threads)


class BlockingSolver(Solver):
    may_start_plainly = True

    def method(self, threads: int) -> Method:
        from nimcore.kernels.subtraction.outcomes import CountedOptions

        runs, blocks = self.rules.heap_game().takes.runs, min(self.rules.blocks, PAST_ANY_TABLE)
        return CountedOptions(runs, blocks, self.game.is_misere)
