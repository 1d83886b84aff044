"""One look for all figures, saved as SVG with the same bytes every time."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from warnings import catch_warnings, filterwarnings

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct with colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_STYLE: dict[str, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "svg.fonttype": "none",
    "svg.hashsalt": "ecgpipe",
    "text.parse_math": False,  # Users' names may hold dollar signs.
}


@dataclass
class Gallery:
    """Collects figures, each under a topic of the report."""

    note: str = ""
    """Printed on every figure, so that a caveat travels with it."""
    figures: list[dict[str, str]] = field(default_factory=list)

    @contextmanager
    def draw(
        self,
        topic: str,
        name: str,
        title: str,
        size: tuple[float, float] = (4.4, 3.0),
        left: float = 0.65,
        right: float = 0.2,
    ) -> Iterator[Axes]:
        """`size` and the margins are in inches. Fixed margins draw twice as fast as a layout engine."""
        with style.context(["default", _STYLE]), catch_warnings():
            filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
            figure = Figure(size)
            width, height = size
            bottom = 0.62 if self.note else 0.5
            axes = figure.add_axes(
                (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + 0.35) / height)
            )
            figure.text(0.02, 1 - 0.2 / height, title, size=10, weight="bold")
            figure.text(0.02, 0.05 / height, self.note, size=7, color=COLOURS[1])
            yield axes
            svg = io.StringIO()
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        self.figures.append({"topic": topic, "name": name, "title": title, "svg": svg.getvalue()})
