"""Tables that read well both in a terminal and as Markdown."""

import re
from collections.abc import Mapping, Sequence
from typing import Any


def number(value: float | None) -> str:
    return "" if value is None or value != value else f"{value:.3f}"


def with_interval(value: float | None, low: float | None, high: float | None) -> str:
    return f"{number(value)} ({number(low)} to {number(high)})"


def paired_difference(compared: Mapping[str, Any]) -> str:
    """The 95% interval of a difference. An end near zero keeps a digit, since its sign decides the verdict."""
    ends = compared["difference_low"], compared["difference_high"]
    if None in ends or not any(ends):
        return ""
    return " to ".join(f"{end:+.{5 if 0 < abs(end) < 0.0005 else 3}f}" for end in ends)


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


def source_score(summary: Mapping[str, Any]) -> str:
    """One source's score. A source with no beat labels has the share of its records with a wrong beat."""
    if "records_with_any" in summary:
        return f"{summary['records_with_any']:.1%} flagged"
    return number(summary.get("score"))
