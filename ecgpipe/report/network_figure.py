"""Draw an evolved network."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.patches import FancyArrowPatch

from ecgpipe.report.canvas import COLOURS, Gallery

_NAMED_INPUTS = 40


def _depths(nodes: list[dict[str, Any]], links: list[dict[str, Any]]) -> dict[int, int]:
    """Each neuron's column: one past its nearest source. That also holds where there are loops."""
    depth = {node["id"]: 0 for node in nodes if node["kind"] == "input"}
    hidden = {node["id"] for node in nodes if node["kind"] == "hidden"}
    column = 0
    while reached := {link["to"] for link in links if link["from"] in depth and link["to"] in hidden} - set(
        depth
    ):
        column += 1
        depth |= dict.fromkeys(reached, column)
    depth |= dict.fromkeys(hidden - set(depth), 1)
    last = max(depth.values(), default=0) + 1
    return depth | {node["id"]: last for node in nodes if node["kind"] == "output"}


def draw_network(
    gallery: Gallery, learner: str, network: dict[str, Any], inputs: list[str], classes: list[str]
) -> None:
    links = network["links"]
    linked = {link[end] for link in links for end in ("from", "to")}
    nodes = [node for node in network["nodes"] if node["id"] in linked or node["kind"] == "output"]
    depth, columns = _depths(nodes, links), defaultdict(list)
    for node in nodes:
        columns[depth[node["id"]]].append(node["id"])
    place = {
        name: np.array([column / max(*columns, 1), 1 - (row + 0.5) / len(names)])
        for column, names in columns.items()
        for row, name in enumerate(names)
    }
    title = f"{learner}: the winner, {len(links)} links (blue +, red −)"
    with gallery.draw(
        "Evolved networks", f"{learner}-network", title, (4.4, 4.8), left=1.3, right=1.0
    ) as axes:
        axes.set(xlim=(-0.04, 1.04), ylim=(0, 1))
        axes.axis("off")
        strongest = max((abs(link["weight"]) for link in links), default=1) or 1
        straight: dict[tuple[str, float], list[Any]] = defaultdict(list)
        for link in links:
            start, end = place[link["from"]], place[link["to"]]
            colour, width = COLOURS[link["weight"] < 0], round(0.3 + 1.8 * abs(link["weight"]) / strongest, 1)
            if start[0] < end[0]:
                straight[colour, width] += [start, end, (np.nan, np.nan)]
            elif link["from"] == link["to"]:
                axes.plot(start[0], start[1] + 0.02, "o", ms=11, mfc="none", mec=colour, mew=width)
            else:
                look = {"arrowstyle": "->", "mutation_scale": 8, "connectionstyle": "arc3,rad=0.35"}
                axes.add_artist(FancyArrowPatch(tuple(start), tuple(end), color=colour, lw=width, **look))  # type: ignore[arg-type]
        for (colour, width), points in straight.items():
            axes.plot(*np.transpose(points), color=colour, lw=width, alpha=0.55)
        for kind, size, face in (("input", 3, "#555555"), ("hidden", 8, "white"), ("output", 9, "#222222")):
            points = [place[node["id"]] for node in nodes if node["kind"] == kind]
            axes.plot(*np.reshape(points, (-1, 2)).T, "o", ms=size, mfc=face, mec="#222222")
        for node in nodes:
            if node["kind"] == "output":
                axes.text(1.06, place[node["id"]][1], classes[node["class"]], va="center", size=7)
        read = [node for node in nodes if node["kind"] == "input"]
        for node in read[:: 1 + len(read) // _NAMED_INPUTS]:
            first, last = node["inputs"]
            name = inputs[first] if first == last else f"{inputs[first]} … {inputs[last]}"
            axes.text(-0.04, place[node["id"]][1], name, ha="right", va="center", size=6.5)
