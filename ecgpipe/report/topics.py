"""The parts of a study's section that open to detail: each has a few words, tables and figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ecgpipe.datasets.paths import CHAMPION
from ecgpipe.features.glossary import look_up
from ecgpipe.report.answers import Section, kept_kernel, network_described, other_sources
from ecgpipe.report.leaderboard import Board
from ecgpipe.report.meanings import class_meaning
from ecgpipe.report.tables import number, with_interval

_INPUTS_LISTED = 25
# The heading and opening words of each topic, in the page's order. Figures name their topic by its key.
_TOPICS = {
    "leaderboard": ("Leaderboard", ""),
    "classes": ("Classes and confusion matrices", ""),
    "sources": ("Sources, external sets and subgroups", "These are the champion's test results."),
    "networks": (
        "Evolved networks",
        "A drawing lists the strongest inputs first. Its depth is the longest chain of hidden neurons.",
    ),
    "inputs": (
        "Inputs",
        "Inputs are standardised, so their weights can be compared. A weight is only a rough guide to importance.",
    ),
    "kernels": (
        "Kernels",
        "A kernel measures how alike two rows of inputs, x and y, are. C is the cost of a training mistake. The "
        "search scores kernels on a sample. Then the best of each kind is retrained on more data, and the winner "
        "of that final is kept, so it need not be at the top here.",
    ),
    "lengths": (
        "Beat length",
        "The raw beat is resampled to fewer values, and a network is retrained at each length.",
    ),
    "mistakes": ("The champion's worst patients", ""),
    "beats": ("Typical beats", ""),
    "roc": (
        "ROC curves",
        "A curve shows the trade between finding a class and raising false alarms. Higher is better.",
    ),
    "curves": (
        "Learning curves",
        "A validation error that rises while the training error falls shows overfitting.",
    ),
    "searches": ("How the searches went", ""),
}


@dataclass(frozen=True)
class CaptionedTable:
    caption: str
    rows: list[dict[str, str]]
    marked: int | None = None
    """The row that stands out."""


@dataclass(frozen=True)
class Topic:
    heading: str
    words: str
    tables: list[CaptionedTable] = field(default_factory=list)
    figures: list[dict[str, Any]] = field(default_factory=list)


def _classes(board: Board, section: Section) -> CaptionedTable:
    metrics = board.metrics[CHAMPION]
    scores = metrics["test_records" if section["scored_by"] == "record" else "test"]["per_class"]
    rows = [
        {
            "Class": name,
            "Meaning": class_meaning(name, section["symbols"]),
            f"Test {section['scored_by']}s": f"{own['support']:,}",
            **{heading: number(own[heading.lower()]) for heading in ("Precision", "Recall", "F1", "AUC")},
        }
        for name, own in scores.items()
    ]
    return CaptionedTable("The classes, and the champion's scores", rows)


def _source_row(name: str, own: Mapping[str, Any], key: str) -> dict[str, str]:
    row = {
        "Source": name,
        "Patients": f"{own['patients']:,}",
        "Unreadable records": f"{own['unreadable_records']:,}",
    }
    if "score" in own:
        row["Score (95% interval)"] = with_interval(own["score"], own["low"], own["high"])
        row |= {
            f"{key.upper()} {label}": number(each[key])
            for label, each in own["per_class"].items()
            if each["support"]
        }
    if "records_with_any" in own:
        row["Records with a wrong beat"] = f"{own['records_with_any']:.1%}"
    return row


def _sources(board: Board) -> Iterator[CaptionedTable]:
    metrics, key = board.metrics[CHAMPION], "auc" if "AUC" in board.measure else "f1"
    if sources := other_sources(metrics):
        yield CaptionedTable("By database", [_source_row(name, own, key) for name, own in sources.items()])
    rows = [
        {
            "Subgroup": name.replace("_", " "),
            "True class": truth,
            "Records": f"{own['records']:,}",
            **{f"Called {label}": f"{share:.0%}" for label, share in own["called"].items()},
        }
        for name, truths in metrics.get("test_subgroups", {}).items()
        for truth, own in truths.items()
    ]
    if rows:
        yield CaptionedTable("By subgroup", rows)


def _inputs(learner: str, section: Section) -> CaptionedTable:
    inputs, rows = section["networks"][learner]["inputs"], []
    for code, share in inputs[:_INPUTS_LISTED]:
        name, unit, definition = look_up(code, section["representation"]) or (code, "", "")
        cells = {"Input": name, "Share of weight": f"{share:.1%}", "Unit": unit}
        rows.append(cells | {"Definition": definition.replace("`", ""), "Name in code": code})
    which = f"{_INPUTS_LISTED} strongest of the " * (len(inputs) > _INPUTS_LISTED)
    return CaptionedTable(f"The {which}{len(inputs):,} inputs that {learner} reads", rows)


def _kernels(table: Mapping[str, Any]) -> CaptionedTable:
    kept = kept_kernel(table)
    measure = (table["measure"] or "score").replace("macro_f1", "macro F1")
    rows = [
        {
            "Family": row["family"].replace("_", " ") + " (kept)" * (place == kept),
            f"Validation {measure} in the search": number(row["score"]) or "failed",
            "C": str(row["C"]),
            "Kernel": row["formula"],
        }
        for place, row in enumerate(table["rows"])
    ]
    return CaptionedTable(f"{table['title']}: the best kernel of each family", rows, kept)


def topics(board: Board, section: Section) -> dict[str, Topic]:
    """Those that have something to show."""
    found = {key: Topic(*words) for key, words in _TOPICS.items()}
    found["leaderboard"].tables.append(
        CaptionedTable(f"The measure is {board.measure}", board.rows(), list(board.metrics).index(CHAMPION))
    )
    found["classes"].tables.append(_classes(board, section))
    found["sources"].tables.extend(_sources(board))
    if learner := network_described(board, section):
        found["inputs"].tables.append(_inputs(learner, section))
    found["kernels"].tables.extend(map(_kernels, section["kernels"]))
    for figure in section["figures"]:
        found[figure["topic"]].figures.append(figure)
    return {key: topic for key, topic in found.items() if topic.tables or topic.figures}
