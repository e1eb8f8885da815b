"""Many positions of piles at once, by a family's theorem or by the moves that it subtracts."""

from collections.abc import Callable
from functools import singledispatch
from typing import TypeAlias

import numpy as np

from nimcore.answers.many.blocks import AnswerBlock, first_matches, first_true
from nimcore.base.arrays import Values
from nimcore.games import Game, Position
from nimcore.games.families.groups import GroupGame
from nimcore.games.families.moore import Moore
from nimcore.games.families.nim import Nim
from nimcore.games.families.vectors import VectorGame
from nimcore.games.families.wythoff import Wythoff, golden
from nimcore.theory.effort import Watch
from nimcore.values.tables import Table

# A theorem answers for some rows, and finds their moves if it is told to.
Theorem: TypeAlias = Callable[[Values, bool], AnswerBlock]

# Below this, floating point gives a multiple of the golden ratio exactly.
_EXACT_IN_FLOATS = 1 << 24


@singledispatch
def theorem_of(rules: Game, is_misere: bool) -> Theorem | None:
    """The family's `by_theorem` for whole arrays, if it has registered one here."""
    return None


@theorem_of.register
def _nim(rules: Nim, is_misere: bool) -> Theorem:
    def bouton(rows: Values, moves: bool) -> AnswerBlock:
        values = piles = np.array(rows.T, order="C")
        limit = rules.limit if rules.limit and rules.limit < np.iinfo(rows.dtype).max else 0
        if limit:
            values = piles - piles // (limit + 1) * (limit + 1)
        total = np.bitwise_xor.reduce(values)
        wanted, wins = values ^ total, total != 0
        if is_misere:
            # Once no other pile is worth more than 1, the winner leaves an odd number of ones.
            is_large = values > 1
            large = is_large.sum(axis=0, dtype=np.int32)
            wanted ^= large == is_large
            wins ^= large == 0
        grundy = None if is_misere else total
        if not moves:
            return AnswerBlock(wins, grundy, None)
        takes = (values - wanted) * (wanted < values)
        if is_misere and limit:
            takes[(values == 0) & (wanted == 1) & (piles > 0)] = limit
        cells = first_true(takes != 0)
        piles.ravel()[cells] = piles.take(cells) - takes.take(cells)
        return AnswerBlock(wins, grundy, piles.T)

    return bouton


@theorem_of.register
def _moore(rules: Moore, is_misere: bool) -> Theorem | None:
    def settle_columns(rows: Values, moves: bool) -> AnswerBlock:
        """From the highest binary column down, make each add up to a multiple of k + 1."""
        piles = np.array(rows.T, order="C")
        is_lowered, modulus = np.zeros(piles.shape, bool), min(rules.most, len(piles)) + 1
        for bit in reversed(range(int(piles.max(initial=0)).bit_length())):
            # A pile that is lowered already may have any lower bits. They start as 0.
            is_one = (piles >> bit & 1).astype(bool)
            excess = is_one.sum(axis=0) % modulus
            lack = -excess % modulus
            can_add = lack <= is_lowered.sum(axis=0)
            adds = is_lowered & (is_lowered.cumsum(axis=0) <= lack * can_add)
            drops = is_one & (is_one.cumsum(axis=0) <= excess * ~can_add)
            flips = (adds | drops).astype(piles.dtype) << bit
            piles = np.where(drops, piles >> bit << bit, piles) ^ flips
            is_lowered |= drops
        return AnswerBlock(np.asarray(is_lowered.any(axis=0)), None, piles.T if moves else None)

    return None if is_misere else settle_columns


@theorem_of.register
def _wythoff(rules: Wythoff, is_misere: bool) -> Theorem | None:
    def to_golden_pair(rows: Values, moves: bool) -> AnswerBlock:
        is_small = rows.max(initial=0) < _EXACT_IN_FLOATS
        piles = rows.astype(np.int64 if is_small else object)
        small, large = piles.min(axis=1), piles.max(axis=1)
        excess = small - _golden(large - small)
        if not moves:
            return AnswerBlock(excess != 0, None, None)
        # If the smaller pile is too large for the difference, both piles give up the excess.
        # Otherwise the larger pile goes down to the one size that loses beside the smaller.
        above = _golden(small)
        is_lower = _golden(above + 1 - small) == small
        partner = np.where(is_lower, above + 1, above - small) * (small > 0)
        alone = np.where(piles == large[:, None], partner[:, None], piles)
        to = np.where(excess[:, None] < 0, alone, piles - excess[:, None])
        return AnswerBlock(excess != 0, None, to.astype(rows.dtype))

    return None if is_misere else to_golden_pair


def _golden(numbers: Values) -> Values:
    if numbers.dtype == object:
        return np.array(list(map(golden, numbers)), object)
    return np.asarray((numbers + np.sqrt(5 * numbers * numbers).astype(np.int64)) // 2)


def has_fixed_vectors(rules: Game) -> bool:
    """Whether each move subtracts a vector, and is legal wherever it leaves no pile negative."""
    return isinstance(rules, VectorGame | GroupGame | Moore)


def subtracted_vectors(game: Game, corner: Position, watch: Watch) -> Values:
    """A row for what each move subtracts, in a game that `has_fixed_vectors`. They serve every
    position up to `corner`, and their order does not depend on it."""
    followers = []
    for follower in game.followers(corner):
        watch()
        followers.append(follower)
    vectors = np.array(corner) - np.array(followers, np.int64).reshape(-1, len(corner))
    vectors = np.unique(vectors, axis=0)
    return vectors[np.argsort(abs(vectors).sum(axis=1), kind="stable")]


def moves_by_vectors(table: Table, vectors: Values, rows: Values, watch: Watch) -> Values:
    """`rows`, each after the first of the `vectors` that leaves a loss, if any does."""
    piles = rows.astype(np.int64)
    vectors = vectors[(vectors <= piles.max(axis=0, initial=0)).all(axis=1)]

    def wins(items: Values, some: slice) -> Values:
        watch()
        left = piles[items].T[:, :, None] - vectors[some].T[:, None, :]
        is_legal = (left >= 0).all(axis=0)
        is_winning: Values = is_legal & table.kind.is_loss(table[tuple(left * is_legal)])
        return is_winning

    first = first_matches(len(piles), len(vectors), wins)
    piles[first >= 0] -= vectors[first[first >= 0]]
    return piles
