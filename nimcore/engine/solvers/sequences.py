"""The solvers of games whose tables grow heap by heap."""

from nimcore.base.counts import PAST_ANY_TABLE
from nimcore.engine.solvers.plain import Solver
from nimcore.kernels.runtime.method import Method


class HeapSolver(Solver):
    """It has a method for normal play. Only a subtraction game grows by heap in misère play."""

    def method(self, threads: int) -> Method:
        from nimcore.kernels.subtraction.outcomes import MisereSubtraction

        normal = self.normal_method(threads)
        return MisereSubtraction(normal) if self.game.is_misere else normal

    def normal_method(self, threads: int) -> Method:
        raise NotImplementedError


class SplittingSolver(Solver):
    def method(self, threads: int) -> Method:
        from nimcore.kernels.splitting.octal import OctalMethod

        return OctalMethod(self.rules.splitting_code, threads)


class CodeSolver(HeapSolver):
    def normal_method(self, threads: int) -> Method:
        from nimcore.kernels.codes import CodeMethod

        return CodeMethod(self.rules.prefix, self.rules.cycle)


class SubtractionSolver(HeapSolver):
    def normal_method(self, threads: int) -> Method:
        from nimcore.kernels.subtraction import finite_method

        return finite_method(self.rules.heap_game().runs(PAST_ANY_TABLE), threads)


class InfiniteSetSolver(HeapSolver):
    def normal_method(self, threads: int) -> Method:
        from nimcore.kernels.subtraction.scattered import ScatteredMoves

        return ScatteredMoves(self.rules.takes(), threads)


class BlockingSolver(Solver):
    def method(self, threads: int) -> Method:
        from nimcore.kernels.subtraction.outcomes import Blocking

        runs, blocks = self.rules.heap_game().takes.runs, min(self.rules.blocks, PAST_ANY_TABLE)
        return Blocking(runs, blocks, self.game.is_misere)
