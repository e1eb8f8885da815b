"""From a position to its outcome, value and winning moves. Nothing here imports Numba."""

from nimcore.answers.positions import DEFAULT_MOVES, answer
from nimcore.answers.results import Answer, ChanceAnswer

__all__ = ["DEFAULT_MOVES", "Answer", "ChanceAnswer", "answer"]
