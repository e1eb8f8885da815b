"""Which solver tabulates which family. One that is not listed gets the plain mex and search."""

from nimcore.engine.solvers import cones, grids, kinds, sequences
from nimcore.engine.solvers.own_rules import OwnRulesSolver
from nimcore.engine.solvers.plain import Solver
from nimcore.games import Game
from nimcore.games.custom import OwnRules
from nimcore.games.families.blocking import Blocking
from nimcore.games.families.circular import Circular
from nimcore.games.families.codes import Code, Grundy, Octal
from nimcore.games.families.coin import Coin
from nimcore.games.families.groups import GroupGame
from nimcore.games.families.kinds import KindsGame
from nimcore.games.families.minim import Minim
from nimcore.games.families.moore import Moore
from nimcore.games.families.nim import Nim
from nimcore.games.families.race import Race
from nimcore.games.families.sequences import InfiniteSubtraction
from nimcore.games.families.slide import Slide
from nimcore.games.families.subtraction import AllBut, Subtraction
from nimcore.games.families.variants import WithSink
from nimcore.games.families.vectors import VectorGame
from nimcore.games.misere import normal_play

SOLVERS: dict[type, type[Solver]] = {
    AllBut: sequences.SubtractionSolver,
    Blocking: sequences.BlockingSolver,
    Circular: kinds.RingSolver,
    Code: sequences.CodeSolver,
    Coin: grids.ChanceSolver,
    GroupGame: cones.ConeSolver,
    Grundy: sequences.SplittingSolver,
    InfiniteSubtraction: sequences.InfiniteSetSolver,
    KindsGame: kinds.KindsSolver,
    Minim: grids.MinimSolver,
    Moore: cones.ConeSolver,
    Nim: cones.NimSolver,
    Octal: sequences.SplittingSolver,
    OwnRules: OwnRulesSolver,
    Race: grids.RaceSolver,
    Slide: grids.SlideSolver,
    Subtraction: sequences.SubtractionSolver,
    VectorGame: cones.VectorSolver,
    WithSink: kinds.SinkSolver,
}


def solver_for(game: Game) -> Solver:
    families = type(normal_play(game)).__mro__
    return next((SOLVERS[family] for family in families if family in SOLVERS), Solver)(game)
