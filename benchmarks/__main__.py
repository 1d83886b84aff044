"""`python -m benchmarks [NAME...]` prints one table. Run it on a quiet machine."""

import sys
from importlib import import_module

from benchmarks.common import mirror
from ecgpipe.report.tables import markdown

USUAL = ("detector", "backprop", "ga", "hill_climb", "neat", "svm_ga", "topology", "predict", "pipeline")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    value, unit = (seconds, "s") if seconds >= 1 else (seconds * 1000, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def main(names: list[str]) -> None:
    mirror()
    rows = []
    for name in names or USUAL:
        print(f"Timing {name}", file=sys.stderr)
        for row in import_module(f"benchmarks.{name}").measure():
            rows.append(
                {
                    "Feature": row.feature,
                    "Size": row.size,
                    "Ours": duration(row.ours_s),
                    "Peer": f"{row.peer}: {duration(row.peer_s)}" if row.peer_s else "",
                    "Ratio": f"{row.peer_s / row.ours_s:,.1f}x" if row.peer_s else "",
                    "Note": row.note,
                }
            )
    print(markdown(rows))


if __name__ == "__main__":
    main(sys.argv[1:])
