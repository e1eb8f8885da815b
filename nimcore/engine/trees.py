"""Exploring the game tree."""

from nimcore.answers.trees import Branch, Node, Tree
from nimcore.base.sizes import Sizes, size
from nimcore.engine.lookups import quick_answer
from nimcore.engine.supply import Supply
from nimcore.errors import TooLarge
from nimcore.games import Game, Position
from nimcore.games import game as parse_game
from nimcore.storage.folder import Location

# Nobody can read more.
MAX_NODES = 2000
MAX_MOVES = 100_000


def tree(
    game: str | Game, position: Sizes, depth: int | None = None, *, store: Location = None
) -> Tree:
    """Every position within `depth` moves, by default all, with its outcome and its moves."""
    game, supply = parse_game(game), Supply(store)
    limit = None if depth is None else size(depth, "depth")
    if game.argument is None:  # a large set's members come from its table
        supply.table(game)
    nodes = []
    for found, level, branches in _explore(game, game.position(position), limit):
        is_cut = level == limit and next(game.followers(found), None) is not None
        nodes.append(Node(quick_answer(game, found, supply, 0), level, branches, is_cut))
    return Tree(game.spec, nodes)


def _explore(
    game: Game, root: Position, limit: int | None
) -> list[tuple[Position, int, list[Branch]]]:
    numbers, moves = {game.canonical(root): 0}, 0
    nodes: list[tuple[Position, int, list[Branch]]] = [(root, 0, [])]
    for position, depth, branches in nodes:  # the list grows as it is read
        reached = set()
        for move in game.moves(position) if depth != limit else ():
            after = game.canonical(move.position)
            if (number := numbers.setdefault(after, len(nodes))) == len(nodes):
                nodes.append((after, depth + 1, []))
            if number not in reached:
                reached.add(number)
                branches.append(Branch(move.text, number))
            moves += 1 + len(move.to) // 64
            if len(nodes) > MAX_NODES or moves > MAX_MOVES:
                fix = f"Limit it with --depth {depth}, or give" if depth else "Give"
                raise TooLarge(
                    f"That tree has more than {MAX_NODES:,} positions or {MAX_MOVES:,} moves, "
                    f"the most that nimcore draws. {fix} a smaller position."
                )
    return nodes
