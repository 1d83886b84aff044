"""One look for all figures, saved as SVG with the same bytes every time."""

import io
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from warnings import catch_warnings, filterwarnings

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct with colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
GREY, INK = "#b5b5b5", "#222222"
WIDTH = 4.6  # In inches. A figure this wide can still be read on a phone.
_TITLE_LETTERS_AN_INCH, _TITLE_LINE, _AXIS_LABEL_ROOM = 10.5, 0.18, 0.5
_STYLE: dict[str, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "svg.fonttype": "none",
    "svg.hashsalt": "ecgpipe",
    "text.parse_math": False,  # Users' names may hold dollar signs.
}


@dataclass
class Gallery:
    """Collects figures, each under a topic of the report."""

    study: str = ""
    """It begins every title, so that a downloaded figure says where it is from."""
    note: str = ""
    """Printed on every figure, so that a caveat travels with it."""
    figures: list[dict[str, Any]] = field(default_factory=list)

    @contextmanager
    def draw(
        self,
        topic: str,
        name: str,
        title: str,
        caption: str = "",
        *,
        size: tuple[float, float] = (WIDTH, 2.9),
        left: float = 0.65,
        right: float = 0.2,
        top: float = 0.1,
        bottom: float = _AXIS_LABEL_ROOM,
    ) -> Iterator[Axes]:
        """`size` and the margins are in inches, without the title and the note. The page shows the caption.

        Fixed margins draw twice as fast as a layout engine.
        """
        title = f"{self.study}: {title}" if self.study else title
        lines = textwrap.wrap(title, int(size[0] * _TITLE_LETTERS_AN_INCH))
        heading, footing = _TITLE_LINE * len(lines) + 0.1, _TITLE_LINE * bool(self.note)
        width, height = size[0], size[1] + heading + footing
        with style.context(["default", _STYLE]), catch_warnings():
            filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
            figure = Figure((width, height))
            box = left, bottom + footing, width - left - right, size[1] - bottom - top
            axes = figure.add_axes((box[0] / width, box[1] / height, box[2] / width, box[3] / height))
            axes.locator_params(nbins=5)
            figure.text(0.05 / width, 1 - 0.06 / height, "\n".join(lines), size=10, weight="bold", va="top")
            figure.text(0.05 / width, 0.05 / height, self.note, size=8, color=COLOURS[1])
            yield axes
            svg = io.StringIO()
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Title": title})
        entry = {
            "topic": topic,
            "name": name,
            "title": title,
            "caption": caption,
            "wide": width > WIDTH,
        }
        self.figures.append({**entry, "svg": svg.getvalue()})


def shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def room_for(labels: Iterable[str]) -> float:
    """The inches that the longest of some labels takes beside an axis."""
    return 0.25 + 0.072 * max(map(len, labels))
