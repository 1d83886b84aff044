"""The report stage: the leaderboard, the headline figure, and one HTML page that works offline."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ecgpipe.analysis.page_words import listed
from ecgpipe.datasets.paths import CHAMPION, METRICS, StudyPaths
from ecgpipe.output import read_json, write_json, write_text
from ecgpipe.report.answers import Section, answers
from ecgpipe.report.canvas import COLOURS, Gallery, room_for, shortened
from ecgpipe.report.leaderboard import COMPARISON, LEGEND, Board, boards, headline_rows
from ecgpipe.report.meanings import TERMS, class_title, learner_meaning
from ecgpipe.report.score_figures import draw_gap
from ecgpipe.report.tables import markdown, number
from ecgpipe.report.topics import topics

REPORT = Path("data/report.html")
LEADERBOARD = METRICS / "leaderboard.md"


def _embedded(figure: dict[str, Any], svg: str, study: str = "") -> dict[str, Any]:
    """A figure as the page holds it, with the name under which it downloads."""
    name = f"{study}-{figure['name']}" if study else figure["name"]
    return figure | {
        "source": f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}",
        "file": f"{name}.svg",
    }


def _gallery(*shown: Board) -> Gallery:
    return Gallery(note="Simulated data." * any(board.first.get("simulated", False) for board in shown))


def _headline_figure(all_boards: list[Board], learners: list[str]) -> dict[str, Any]:
    gallery, title = _gallery(*all_boards), "Test scores, with 95% intervals over patients"
    size = (7.6, max(0.7 + len(learners) * (0.1 + 0.06 * len(all_boards)), 0.7 + 0.55 * len(all_boards)))
    with gallery.draw("", "headline", title, size=size, left=room_for(learners), right=2.3) as axes:
        for index, board in enumerate(all_boards):
            scores = [metrics["headline"] for metrics in board.metrics.values()]
            test, low, high = np.array(
                [[score[key] for score in scores] for key in ("test", "test_low", "test_high")], float
            )
            rows = np.array([learners.index(name) for name in board.metrics]) + 0.7 * (
                (index + 0.5) / len(all_boards) - 0.5
            )
            leaks, colour = board.first["leaks_patients"], COLOURS[index % len(COLOURS)]
            axes.hlines(rows, low, high, color=colour, lw=1)
            label = f"{board.study}\n{shortened(board.measure, 26)}" + "\npatients leak" * leaks
            axes.plot(test, rows, "o", ms=4, color=colour, mfc="white" if leaks else colour, label=label)
        for row in range(0, len(learners), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", zorder=0)
        axes.set_yticks(range(len(learners)), learners)
        axes.set(ylim=(len(learners) - 0.5, -0.5), xlabel="each study's own measure")
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), labelspacing=1.2)
    return gallery.figures[0]


def _leakage_gap(honest: Board, leaky: Board, sections: dict[str, Section]) -> dict[str, Any]:
    scores = {
        name: [board.metrics[name]["test"]["macro_f1"] for board in (honest, leaky)]
        for name in honest.metrics
        if name in leaky.metrics
    }
    rows = {
        name: {
            "Learner": name,
            honest.study: number(unseen),
            leaky.study: number(seen),
            "Gap": f"{seen - unseen:+.3f}",
        }
        for name, (unseen, seen) in scores.items()
    }
    gallery = _gallery(honest, leaky)
    draw_gap(gallery, scores, honest.study, leaky.study)
    return {
        "honest": honest.study,
        "leaky": leaky.study,
        "inputs": [sections[board.study]["representation"] for board in (honest, leaky)],
        "champion": rows[CHAMPION],
        "rows": list(rows.values()),
        "figure": _embedded(gallery.figures[0], gallery.figures[0]["svg"]),
    }


def _leakage_gaps(all_boards: list[Board], sections: dict[str, Section]) -> list[dict[str, Any]]:
    """Each study split by beat, beside the study of the same classes that is split by patient."""
    return [
        _leakage_gap(honest, leaky, sections)
        for leaky in all_boards
        for honest in all_boards
        if leaky.first["leaks_patients"]
        and not honest.first["leaks_patients"]
        and sections[honest.study]["classes"] == sections[leaky.study]["classes"]
    ]


def _study(board: Board, section: Section) -> dict[str, Any]:
    folder = StudyPaths(board.study).report / "figures"
    figures = [
        _embedded(figure, (folder / f"{figure['name']}.svg").read_text("utf-8"), board.study)
        for figure in section["figures"]
    ]
    return {
        "board": board,
        "section": section,
        "classes": [class_title(name, section["symbols"]) for name in section["classes"]],
        "answers": answers(board, section),
        "topics": topics(board, {**section, "figures": figures}),
    }


def report() -> None:
    studies = [board.study for board in boards(Path())]
    sections = {study: read_json(StudyPaths(study).report / "section.json") for study in studies}
    write_json(COMPARISON, {study: section["comparison"] for study, section in sections.items()})
    all_boards = boards(Path())
    names = {name for board in all_boards for name in board.metrics}
    learners = sorted(names, key=lambda name: (name != CHAMPION, name))
    headline, figure = headline_rows(all_boards), _headline_figure(all_boards, learners)
    write_text(METRICS / "headline.svg", figure["svg"])
    parts = ["# Leaderboard", markdown(headline), LEGEND, *(board.text() for board in all_boards)]
    write_text(LEADERBOARD, "\n\n".join(parts) + "\n")

    loader = PackageLoader("ecgpipe.report")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.globals |= {"listed": listed, "learner_meaning": learner_meaning}
    script = templates.get_template("report.js").render()
    page = templates.get_template("report.html").render(
        headline=headline,
        headline_figure=_embedded(figure, figure["svg"]),
        studies=[_study(board, sections[board.study]) for board in all_boards],
        gaps=_leakage_gaps(all_boards, sections),
        learners={name: learner_meaning(name) for name in learners},
        terms=TERMS,
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )
    write_text(REPORT, page)
