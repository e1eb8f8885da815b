"""A game tree as Graphviz's DOT, or as SVG. Colour never carries a meaning alone."""

import json
from collections.abc import Iterator
from graphlib import TopologicalSorter
from html import escape
from statistics import fmean

from nimcore.base.displays import unchecked_note
from nimcore.engine.trees import Node, Tree

# Each outcome has a fill and an outline colour.
# Blue and orange stay apart for colour-blind readers.
_COLOURS = {"win": ("#dbeafe", "#1d4ed8"), "loss": ("#fed7aa", "#c2410c"), None: ("#eee", "#555")}
_CHARACTER, _HEIGHT, _GAP, _LAYER, _MARGIN, _HEADING = 7.3, 38, 18, 84, 20, 66
_LEGEND = "Round: a win for the player to move. Square: a loss. Bold line: a winning move."


def tree_dot(tree: Tree) -> str:
    lines = [f"digraph {json.dumps(tree.game)} {{"]
    if not tree.checked:
        lines.append('  label="unchecked";')
    for number, node in enumerate(tree.nodes):
        fill, outline = _COLOURS[node.answer.outcome]
        shape = "box" if node.answer.outcome == "loss" else "ellipse"
        label = json.dumps("\n".join(_label(node)))
        style = f'shape={shape}, style=filled, fillcolor="{fill}", color="{outline}"'
        lines.append(f"  n{number} [label={label}, {style}];")
        for text, target in node.branches:
            weight = 2.5 if _is_winning(node, tree.nodes[target]) else 0.6
            lines.append(
                f"  n{number} -> n{target} [tooltip={json.dumps(text)}, penwidth={weight}];"
            )
    return "\n".join([*lines, "}", ""])


def tree_svg(tree: Tree) -> str:
    box = _CHARACTER * max(len(line) for node in tree.nodes for line in _label(node)) + 20
    layers = _layers(tree)
    title = f"{tree.game} at {tree.nodes[0].answer.position}{unchecked_note(tree.checked)}"
    inner = max(max(map(len, layers)) * (box + _GAP), _CHARACTER * max(len(_LEGEND), len(title)))
    width = inner + 2 * _MARGIN
    height = _HEADING + (len(layers) - 1) * _LAYER + _HEIGHT + _MARGIN
    places = {
        number: (_MARGIN + inner * (place + 0.5) / len(layer), _HEADING + level * _LAYER)
        for level, layer in enumerate(layers)
        for place, number in enumerate(layer)
    }
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
            f'viewBox="0 0 {width:.0f} {height}" font-family="monospace" font-size="12">',
            f'<title>{escape(title)}</title><rect width="100%" height="100%" fill="white"/>',
            f'<text x="{_MARGIN}" y="24" font-weight="bold">{escape(title)}</text>',
            f'<text x="{_MARGIN}" y="42" fill="#444">{_LEGEND}</text>',
            *_lines(tree, places, winning=False),
            *_lines(tree, places, winning=True),
            *(_box(node, *places[number], box) for number, node in enumerate(tree.nodes)),
            "</svg>\n",
        ]
    )


def _layers(tree: Tree) -> list[list[int]]:
    """Arrange the positions in rows, each below its parents and near the middle of them."""
    parents: dict[int, list[int]] = {number: [] for number in range(len(tree.nodes))}
    for number, node in enumerate(tree.nodes):
        for branch in node.branches:
            parents[branch.node].append(number)
    levels: dict[int, int] = {}
    layers: list[list[int]] = []
    for number in TopologicalSorter(parents).static_order():
        level = levels[number] = max((levels[parent] + 1 for parent in parents[number]), default=0)
        if level == len(layers):
            layers.append([])
        layers[level].append(number)
    across = {0: 0.5}
    for layer in layers[1:]:
        layer.sort(key=lambda number: fmean(across[parent] for parent in parents[number]))
        across |= {number: (place + 0.5) / len(layer) for place, number in enumerate(layer)}
    return layers


def _lines(tree: Tree, places: dict[int, tuple[float, int]], winning: bool) -> Iterator[str]:
    style = 'stroke="#c2410c" stroke-width="2"' if winning else 'stroke="#b4bcc8"'
    for number, node in enumerate(tree.nodes):
        for text, target in node.branches:
            if _is_winning(node, tree.nodes[target]) != winning:
                continue
            (x, y), (end_x, end_y) = places[number], places[target]
            # A line that skips layers bows out, so that the boxes in between do not hide it.
            bow = min((end_y - y - _LAYER) * 0.6, 220) * (1 if x + end_x < 2 * places[0][0] else -1)
            if abs(x - end_x) >= 60:
                bow = 0
            bend = f"{(x + end_x) / 2 + bow:.0f},{(y + _HEIGHT + end_y) / 2:.0f}"
            path = f"M{x:.0f},{y + _HEIGHT} Q{bend} {end_x:.0f},{end_y}"
            yield f'<path d="{path}" fill="none" {style}><title>{escape(text)}</title></path>'


def _box(node: Node, x: float, y: int, width: float) -> str:
    fill, outline = _COLOURS[node.answer.outcome]
    radius = 0 if node.answer.outcome == "loss" else _HEIGHT // 2
    dashes = ' stroke-dasharray="4 3"' if node.is_cut else ""
    position, words = map(escape, _label(node))
    return (
        f'<g text-anchor="middle"><rect x="{x - width / 2:.0f}" y="{y}" width="{width:.0f}" '
        f'height="{_HEIGHT}" rx="{radius}" fill="{fill}" stroke="{outline}"{dashes}/>'
        f'<text x="{x:.0f}" y="{y + 16}" font-weight="bold">{position}</text>'
        f'<text x="{x:.0f}" y="{y + 30}">{words}</text></g>'
    )


def _label(node: Node) -> tuple[str, str]:
    position = node.answer.position
    return f"{position} ..." if node.is_cut else position, node.answer.verdict


def _is_winning(node: Node, after: Node) -> bool:
    return (node.answer.outcome, after.answer.outcome) == ("win", "loss")
