"""The rules: one file for each family, on the standard library alone."""

from nimcore.games.base import Game, Move, Position
from nimcore.games.heaps import HeapGame
from nimcore.games.misere import Misere
from nimcore.games.registry import game, games_in, parse_spec

__all__ = ["Game", "HeapGame", "Misere", "Move", "Position", "game", "games_in", "parse_spec"]
