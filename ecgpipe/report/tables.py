"""Tables that read well both in a terminal and as Markdown."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ecgpipe.datasets.dataset import Description
    from ecgpipe.scoring.scores import Outcome


def number(value: float | None) -> str:
    return "" if value is None or value != value else f"{value:.3f}"


def with_interval(value: float | None, low: float | None, high: float | None) -> str:
    return f"{number(value)} ({number(low)} to {number(high)})"


def escaped(text: str) -> str:
    """Class names are the user's, and must not become markup."""
    return re.sub(r"([\\`*|<>\[\]&])", r"\\\1", " ".join(text.split()))


def markdown(rows: Sequence[Mapping[str, Any]]) -> str:
    header = list(dict.fromkeys(name for row in rows for name in row))
    cells = [
        [escaped(str(cell)) for cell in line]
        for line in [header, *([row.get(name, "") for name in header] for row in rows)]
    ]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)


def crossval_text(description: "Description", outcomes: Mapping[str, "Outcome"]) -> str:
    from ecgpipe.scoring.scores import interval

    rows = []
    for name, outcome in outcomes.items():
        score = with_interval(outcome.measure(description)[0], *interval(outcome.resampled(description)))
        classes = outcome.scores(description.classes)["per_class"]
        f1 = {f"F1 {label}": number(scores["f1"]) for label, scores in classes.items()}
        rows.append({"Learner": name, f"{description.measure_name} (95% interval)": score, **f1})
    simulated = ", simulated data" * description.simulated
    return f"{description.study}{simulated}: each patient scored by a model that never saw them\n\n{markdown(rows)}"
