"""Figures of test scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from ecgpipe.datasets.paths import CHAMPION
from ecgpipe.report.canvas import COLOURS, GREY, INK, WIDTH, Gallery, room_for, shortened

_ROW_INCHES = 0.21
_FAR_BEHIND = 3  # In multiples of the median lower end of the intervals.
_NAMED_CURVES = (CHAMPION, "baseline", "backprop")


def _leave_out_the_far_behind(axes: Axes, compared: Sequence[Mapping[str, Any]], best: float) -> None:
    """One very low score would squeeze the others' intervals into a line, so it is written at the edge."""
    lows, highs = (
        np.array([each[end] for each in compared]) for end in ("difference_low", "difference_high")
    )
    edge = _FAR_BEHIND * np.median(lows)
    if not lows.min() < edge < 0:
        return
    axes.set_xlim(edge, highs.max() - edge / 20)
    for row, each in enumerate(compared):
        if each["test"] - best < edge:
            axes.text(edge, row, f" ← {each['test'] - best:+.3f}", color=COLOURS[1], va="center")


def draw_differences(gallery: Gallery, comparison: Mapping[str, Mapping[str, Any]], measure: str) -> None:
    names = sorted(comparison, key=lambda name: -comparison[name]["test"])
    best = comparison[names[0]]["test"]
    caption = (
        "Each bar is the 95% interval of the difference on the same patients. A learner is worse if its bar misses "
        "zero. One that errs where the best errs has a short bar, so it can be worse while a lower score "
        "is within noise."
    )
    size = WIDTH, 0.9 + _ROW_INCHES * len(names)
    title = f"each learner's paired difference from {names[0]}"
    with gallery.draw(
        "leaderboard", "differences", title, caption, size=size, left=room_for(names), top=0.3
    ) as axes:
        axes.axvline(0, color=INK, lw=0.8)
        for verdict, colour in (("best", INK), ("within noise", COLOURS[0]), ("worse", COLOURS[1])):
            own = {
                row: comparison[name]
                for row, name in enumerate(names)
                if comparison[name]["verdict"] == verdict
            }
            low, high = (
                [each[end] for each in own.values()] for end in ("difference_low", "difference_high")
            )
            axes.hlines(list(own), low, high, color=colour)
            axes.plot(
                [each["test"] - best for each in own.values()],
                list(own),
                "o",
                ms=4,
                color=colour,
                label=verdict,
            )
        _leave_out_the_far_behind(axes, [comparison[name] for name in names], best)
        axes.set_yticks(range(len(names)), names)
        axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"difference in {shortened(measure, 32)}")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=3, handletextpad=0, columnspacing=1)


def draw_confusion(gallery: Gallery, confusion: Mapping[str, Any], rows_are: str) -> None:
    truths, calls = ([shortened(name, 22) for name in confusion[side]] for side in ("truths", "calls"))
    left, slanted = room_for(truths) + 0.2, max(map(len, calls)) > 8
    bottom = 0.35 + 0.55 * room_for(calls) if slanted else 0.5
    size = max(WIDTH, left + 0.55 * len(calls)), bottom + 0.1 + 0.34 * len(truths)
    title = f"the champion's confusion matrix, by test {rows_are}"
    caption = "The shade shows each count's share of its true class."
    with gallery.draw("classes", "confusion", title, caption, size=size, left=left, bottom=bottom) as axes:
        for (row, column), count in np.ndenumerate(confusion["counts"]):
            shade = 0.6 * confusion["shares"][row, column]
            axes.add_artist(Rectangle((column - 0.5, row - 0.5), 1, 1, color=COLOURS[0], alpha=shade, lw=0))
            axes.text(column, row, f"{count:,}", ha="center", va="center")
        slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        axes.set_xticks(range(len(calls)), calls, **slant)
        axes.set_yticks(range(len(truths)), truths)
        axes.set(xlim=(-0.5, len(calls) - 0.5), ylim=(len(truths) - 0.5, -0.5), **confusion["axes"])


def draw_roc(
    gallery: Gallery, curves: Mapping[str, Mapping[str, Sequence[float]]], classes: list[str], rows_are: str
) -> None:
    """`curves` holds each learner's curve for each class that the test split has."""
    for index, name in enumerate(classes):
        if name not in curves[CHAMPION]:
            continue
        with gallery.draw("roc", f"roc-{index}", f"ROC curve of {name}, by {rows_are}") as axes:
            for learner, own in curves.items():
                hits, named = own[name], learner in _NAMED_CURVES
                look: dict[str, Any] = (
                    {"label": learner, "zorder": 3} if named else {"color": GREY, "lw": 0.6}
                )
                axes.plot(np.linspace(0, 1, len(hits)), hits, **look)
            axes.plot([], [], color=GREY, label="the others")
            axes.set(xlabel="false positive rate", ylabel="true positive rate")
            axes.legend(loc="lower right")


def draw_gap(gallery: Gallery, scores: Mapping[str, Sequence[float]], honest: str, leaky: str) -> None:
    """`scores` holds each learner's score on unseen patients, and then on those that it trained on."""
    rows, (unseen, seen) = range(len(scores)), np.transpose(list(scores.values()))
    size, title = (WIDTH, 1.1 + _ROW_INCHES * len(scores)), f"The leakage gap between {honest} and {leaky}"
    with gallery.draw("", f"{leaky}-leakage-gap", title, size=size, left=room_for(scores), top=0.5) as axes:
        axes.hlines(rows, unseen, seen, color=GREY)
        axes.plot(unseen, rows, "o", ms=5, color=COLOURS[0], label="unseen patients")
        axes.plot(
            seen, rows, "o", ms=5, color=COLOURS[1], mfc="white", label="the patients that it trained on"
        )
        axes.set_yticks(rows, list(scores))
        axes.set(xlim=(0, 1.03), ylim=(len(scores) - 0.5, -0.5), xlabel="test macro F1")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 0.98))
