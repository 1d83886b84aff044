"""The report stage: the leaderboard, the headline figure, and one HTML page that works offline."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ecgpipe.datasets.paths import CHAMPION, METRICS, StudyPaths
from ecgpipe.output import read_json, write_json, write_text
from ecgpipe.report.canvas import COLOURS, Gallery
from ecgpipe.report.leaderboard import COMPARISON, LEGEND, Board, boards, headline_rows
from ecgpipe.report.tables import markdown, number

REPORT = Path("data/report.html")
LEADERBOARD = METRICS / "leaderboard.md"


def _embedded(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


def _headline_figure(all_boards: list[Board]) -> str:
    learners = sorted(
        {name for board in all_boards for name in board.metrics}, key=lambda name: (name != CHAMPION, name)
    )
    gallery = Gallery("Simulated data." * any(board.first.get("simulated", False) for board in all_boards))
    size = (6.8, 1.2 + len(learners) * (0.1 + 0.06 * len(all_boards)))
    with gallery.draw(
        "", "headline", "Test scores, with 95% intervals over patients", size, left=1.3, right=1.7
    ) as axes:
        for index, board in enumerate(all_boards):
            scores = [metrics["headline"] for metrics in board.metrics.values()]
            test, low, high = np.array(
                [[score[key] for score in scores] for key in ("test", "test_low", "test_high")]
            )
            rows = np.array([learners.index(name) for name in board.metrics]) + 0.7 * (
                (index + 0.5) / len(all_boards) - 0.5
            )
            leaks, colour = board.first["leaks_patients"], COLOURS[index % len(COLOURS)]
            axes.hlines(rows, low, high, color=colour, lw=1)
            label = f"{board.study}\n{board.measure}" + "\npatients leak" * leaks
            axes.plot(test, rows, "o", ms=4, color=colour, mfc="white" if leaks else colour, label=label)
        for row in range(0, len(learners), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", zorder=0)
        axes.set_yticks(range(len(learners)), learners)
        axes.set_ylim(len(learners) - 0.5, -0.5)
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), labelspacing=1.2)
    return gallery.figures[0]["svg"]


def _leakage_gaps(all_boards: list[Board]) -> list[dict[str, Any]]:
    """Each study split by beat, beside the study of the same classes that is split by patient."""
    gaps = []
    for leaky in (board for board in all_boards if board.first["leaks_patients"]):
        for honest in (board for board in all_boards if not board.first["leaks_patients"]):
            if list(honest.first["test"]["per_class"]) == list(leaky.first["test"]["per_class"]):
                pairs = {
                    name: [board.metrics[name]["test"]["macro_f1"] for board in (honest, leaky)]
                    for name in honest.metrics
                    if name in leaky.metrics
                }
                rows = [
                    {
                        "Learner": name,
                        honest.study: number(unseen),
                        leaky.study: number(seen),
                        "Gap": f"{seen - unseen:+.3f}",
                    }
                    for name, (unseen, seen) in pairs.items()
                ]
                gaps.append({"honest": honest.study, "leaky": leaky.study, "rows": rows})
    return gaps


def report() -> None:
    studies = [board.study for board in boards(Path())]
    sections = {study: read_json(StudyPaths(study).report / "section.json") for study in studies}
    write_json(COMPARISON, {study: section["comparison"] for study, section in sections.items()})
    all_boards = boards(Path())
    headline, figure = headline_rows(all_boards), _headline_figure(all_boards)
    write_text(METRICS / "headline.svg", figure)
    parts = ["# Leaderboard", markdown(headline), LEGEND, *(board.text() for board in all_boards)]
    write_text(LEADERBOARD, "\n\n".join(parts) + "\n")

    for study, section in sections.items():
        section["topics"] = {}
        for entry in section["figures"]:
            svg = (StudyPaths(study).report / "figures" / f"{entry['name']}.svg").read_text("utf-8")
            section["topics"].setdefault(entry["topic"], []).append({**entry, "source": _embedded(svg)})
    templates = Environment(
        loader=PackageLoader("ecgpipe.report"), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html").render(
        boards=all_boards,
        sections=sections,
        headline=headline,
        figure=_embedded(figure),
        gaps=_leakage_gaps(all_boards),
        legend=LEGEND.replace("*", ""),
        number=number,
    )
    write_text(REPORT, page)
