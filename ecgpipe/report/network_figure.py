"""Draw an evolved network, from its inputs on the left to its classes on the right."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from ecgpipe.features.glossary import look_up
from ecgpipe.report.canvas import COLOURS, INK, Gallery, room_for, shortened
from ecgpipe.report.runs import LearnerRun

Link = Mapping[str, Any]
NAMED_INPUTS = 20
_UNNAMED_ROWS = 3  # The other inputs share the height of this many named ones.
_ROW_INCHES, _COLUMN_INCHES, _KEY_INCHES = 0.19, 0.24, 0.6
_LOOKS: dict[str, dict[str, Any]] = {
    "input": {"marker": "s", "ms": 4, "mfc": "#777777", "mec": "#777777"},
    "hidden": {"marker": "o", "ms": 8, "mfc": "white", "mec": INK},
    "output": {"marker": "o", "ms": 9, "mfc": INK, "mec": INK},
}


def depths(kinds: Mapping[int, str], links: Sequence[Link]) -> dict[int, int]:
    """Each node's column: one past its deepest source. The outputs share the last column.

    Neurons are updated in the order of their numbers, so a link to a lower number closes a loop, and adds no depth.
    """
    depth = {node: int(kind == "hidden") for node, kind in kinds.items() if kind != "output"}
    for link in sorted(links, key=lambda link: link["to"]):
        if link["from"] < link["to"] and link["from"] in depth and link["to"] in depth:
            depth[link["to"]] = max(depth[link["to"]], depth[link["from"]] + 1)
    last = max(depth.values(), default=0) + 1
    return {node: depth.get(node, last) for node in kinds}


def _heights(inputs: Sequence[int], depth: Mapping[int, int], links: Sequence[Link]) -> dict[int, float]:
    """From 0 at the top to 1. A neuron lies near its sources' mean, in the nearest order that leaves room."""
    named, others = inputs[:NAMED_INPUTS], inputs[NAMED_INPUTS:]
    rows = [*np.arange(len(named)) + 0.5, *len(named) + np.linspace(0.4, _UNNAMED_ROWS - 0.4, len(others))]
    height = dict(zip(inputs, np.divide(rows, len(named) + _UNNAMED_ROWS * bool(others)), strict=True))
    sources = defaultdict(list)
    for link in links:
        sources[link["to"]].append(link["from"])
    last = max(depth.values())
    for column in range(1, last + 1):
        nodes = [node for node in depth if depth[node] == column]
        wanted = {
            node: np.mean([height[each] for each in sources[node] if each in height] or 0.5) for node in nodes
        }
        if column < last:
            nodes.sort(key=lambda node: wanted[node])
        for row, node in enumerate(nodes):
            # Each has its own band of the column. Staggered columns keep a chain of neurons from lying flat.
            within = np.clip(wanted[node] * len(nodes) - row + 0.2 * (column % 3 - 1), 0.3, 0.7)
            height[node] = (row + (0.5 if column == last else within)) / len(nodes)
    return height


def _draw_links(axes: Axes, links: Sequence[Link], place: Mapping[int, np.ndarray]) -> bool:
    """Links that look alike share one path, which keeps the file small. Returns whether any closes a loop."""
    strongest = max((abs(link["weight"]) for link in links), default=1) or 1
    curves: dict[tuple[str, float, bool], list[np.ndarray]] = defaultdict(list)
    for link in links:
        start, end = place[link["from"]], place[link["to"]]
        loops = bool(start[0] >= end[0])
        bend = np.array([0.09, -0.07] if loops else [(end[0] - start[0]) / 2, 0])
        width = round(0.3 + 0.3 * round(6 * abs(link["weight"]) / strongest), 1)
        curves[COLOURS[link["weight"] < 0], width, loops] += [start, start + bend, end + bend * [-1, 1], end]
    for (colour, width, loops), points in sorted(curves.items(), key=lambda each: each[0][1]):
        path = Path(points, [Path.MOVETO, *[Path.CURVE4] * 3] * (len(points) // 4))
        look: dict[str, Any] = {"ls": "--" if loops else "-", "alpha": min(0.3 + width / 3, 0.8)}
        axes.add_artist(PathPatch(path, fill=False, color=colour, lw=width, clip_on=False, **look))
    return any(loops for _, _, loops in curves)


def _draw_key(axes: Axes, has_hidden: bool, has_loops: bool) -> None:
    names = {"input": "input", "hidden": "hidden neuron", "output": "class"}
    key = [
        Line2D([], [], ls="", label=names[kind], **_LOOKS[kind])
        for kind in names
        if kind != "hidden" or has_hidden
    ]
    key += [
        Line2D([], [], color=COLOURS[0], label="positive weight"),
        Line2D([], [], color=COLOURS[1], label="negative weight"),
    ]
    key += [Line2D([], [], color=INK, lw=2.4, label="thicker is stronger")]
    key += [Line2D([], [], color=INK, ls="--", label="loop")] * has_loops
    axes.figure.legend(
        handles=key, loc="lower center", ncols=4 if len(key) > 6 else 3, borderaxespad=1.6, columnspacing=1
    )


def draw_network(gallery: Gallery, run: LearnerRun, parts: Sequence[str]) -> None:
    links, nodes = (
        run.network["links"],
        {node["id"]: node for node in run.network["nodes"]},
    )
    linked = {link[end] for link in links for end in ("from", "to")}
    # Sorting by class puts the outputs in the same order in every drawing.
    nodes = dict(sorted(nodes.items(), key=lambda each: each[1].get("class", -1)))
    kinds = {
        number: node["kind"] for number, node in nodes.items() if number in linked or node["kind"] == "output"
    }
    inputs = [node for node, _ in run.input_strengths().most_common()]
    depth = depths(kinds, links)
    height, last = _heights(inputs, depth, links), max(depth.values())
    # The inputs' links fan out, so the first gap is wider than the others.
    fan = last / 5 if last > 3 else 0
    place = {
        node: np.array([(depth[node] + fan * bool(depth[node])) / (last + fan), height[node]])
        for node in kinds
    }

    codes = [run.input_name(nodes[node]) for node in inputs[:NAMED_INPUTS]]
    labels = [shortened(term.name if (term := look_up(code, parts)) else code, 44) for code in codes]
    spots = [height[node] for node in inputs[:NAMED_INPUTS]]
    if others := inputs[NAMED_INPUTS:]:
        labels.append(f"and {len(others)} weaker input{'s' * (len(others) > 1)}")
        spots.append(float(np.mean([height[node] for node in others])))
    classes = {
        node: shortened(run.classes[nodes[node]["class"]], 20) for node in kinds if kinds[node] == "output"
    }
    hidden = sum(kind == "hidden" for kind in kinds.values())
    tallest = np.bincount([column for column in depth.values() if column]).max()
    rows = max(len(labels) + _UNNAMED_ROWS * bool(others), 1.3 * tallest, 8)
    left, right = 0.9 * room_for([*labels, ""]), room_for(classes.values())
    size = left + max(2.2, _COLUMN_INCHES * (last + fan)) + right, rows * _ROW_INCHES + _KEY_INCHES + 0.2
    neurons = (
        f"{hidden} hidden neuron{'s' * (hidden > 1)}, depth {last - 1}" if hidden else "no hidden neuron"
    )
    title = f"{run.title}, {len(links):,} connections, {neurons}"
    margins: dict[str, Any] = {"left": left, "right": right, "bottom": _KEY_INCHES + 0.1}
    with gallery.draw(
        "networks", f"{run.learner}-network{run.suffix}", title, size=(max(size[0], 5), size[1]), **margins
    ) as axes:
        axes.set(xlim=(0, 1), ylim=(1, 0))
        axes.axis("off")
        _draw_key(axes, hidden > 0, _draw_links(axes, links, place))
        for kind, look in _LOOKS.items():
            points = [place[node] for node in kinds if kinds[node] == kind]
            axes.plot(*np.reshape(points, (-1, 2)).T, ls="", clip_on=False, **look)
        beside: dict[str, Any] = {"textcoords": "offset points", "va": "center", "annotation_clip": False}
        for label, spot in zip(labels, spots, strict=True):
            axes.annotate(label, (0, spot), (-6, 0), ha="right", size=8.5, **beside)
        for node, name in classes.items():
            axes.annotate(name, (1, height[node]), (8, 0), **beside)
