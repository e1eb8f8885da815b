"""A game tree, with equal positions merged, and its text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from nimcore.answers.results import Answer
from nimcore.base.displays import Displayed


class Branch(NamedTuple):
    """A move in words, and the number of the node that it leads to."""

    text: str
    node: int


@dataclass(frozen=True)
class Node:
    """`depth` is the fewest moves from the root. `is_cut`: the depth limit hides its moves."""

    answer: Answer
    depth: int
    branches: list[Branch]
    is_cut: bool


@dataclass(frozen=True, repr=False)
class Tree(Displayed):
    """The root is node 0, and nodes come in order of depth."""

    game: str
    nodes: list[Node]

    def record(self) -> dict[str, Any]:
        return {"game": self.game, "nodes": list(map(self._node_record, self.nodes))}

    def __str__(self) -> str:
        return tree_text(self)

    def __repr__(self) -> str:
        root = self.nodes[0].answer.position
        return f"<Tree of {self.game} at {root}, with {len(self.nodes):,} positions>"

    def _node_record(self, node: Node) -> dict[str, Any]:
        found = node.answer.record()
        record = {
            key: found[key]
            for key in ("position", "outcome", "grundy", "probability")
            if key in found
        }
        moves = [
            {"to": self.nodes[branch.node].answer.position, "text": branch.text}
            for branch in node.branches
        ]
        return record | {"depth": node.depth, "cut": node.is_cut, "moves": moves}


def tree_text(tree: Tree, paint: Callable[[str, str | None], str] = lambda text, _: text) -> str:
    """Each position's moves are shown once, where it is nearest the root.

    `paint` may colour a position's text by its outcome.
    """
    homes = {0: -1}
    for number, node in enumerate(tree.nodes):
        for branch in node.branches:
            homes.setdefault(branch.node, number)
    lines = []
    stack = [(0, -1, "", "", f"{tree.game} at ")]
    while stack:
        number, parent, lead, indent, words = stack.pop()
        node, is_home = tree.nodes[number], homes[number] == parent
        label = paint(f"{node.answer.position} [{node.answer.verdict}]", node.answer.outcome)
        line = words + label if parent < 0 else f"{lead}{label}  {words}"
        is_elsewhere = node.branches and not is_home
        lines.append(
            line + ("  ..." if node.is_cut else "  (shown elsewhere)" * bool(is_elsewhere))
        )
        for place, branch in enumerate(reversed(node.branches) if is_home else ()):
            fork, below = ("|-- ", "|   ") if place else ("`-- ", "    ")
            stack.append((branch.node, number, indent + fork, indent + below, branch.text))
    return "\n".join(lines)
