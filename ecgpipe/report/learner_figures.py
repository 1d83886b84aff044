"""Figures of what each learner found. They follow the data, so a new learner gets those that apply to it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ecgpipe.report.canvas import COLOURS, INK, WIDTH, Gallery
from ecgpipe.report.runs import LearnerRun

_RIVALS = ("ga", "hill_climb")
_KEPT: dict[str, Any] = {"marker": "*", "ms": 12, "mec": INK, "ls": "", "zorder": 4}
_MOST_CANDIDATES = 300
_LEGEND_ROOM: dict[str, Any] = {"size": (WIDTH, 3.3), "top": 0.5, "left": 0.75}


def _zoom_past_the_start(axes: Axes, curves: list[pd.DataFrame]) -> None:
    """The untrained model's error would flatten the rest."""
    later = pd.concat([curve.iloc[min(1, len(curve) - 1) :] for curve in curves])
    top = 1.3 * later[["train_error", "validation_error"]].to_numpy().max()
    axes.set_ylim(0, top if 0 < top < np.inf else None)
    axes.locator_params(nbins=4)


def _legend_above(axes: Axes) -> None:
    """These charts leave no corner free. Their figures need a top margin of _LEGEND_ROOM."""
    axes.legend(
        loc="lower left", bbox_to_anchor=(-0.18, 1), ncols=3, columnspacing=0.8, handlelength=1.2, borderpad=0
    )


def _for_label(curve: pd.DataFrame) -> str:
    return f" for {curve['label'].iloc[0]}" if "label" in curve else ""


def draw_curves(gallery: Gallery, curves: dict[str, pd.DataFrame]) -> None:
    for learner, curve in curves.items():
        steps, name = curve["generation" if "generation" in curve else "step"], learner + _for_label(curve)
        with gallery.draw(
            "curves", f"{learner}-curve", f"learning curve of {name}", size=(WIDTH, 2.2)
        ) as axes:
            for column in ("train_error", "validation_error"):
                axes.plot(steps, curve[column], label=column.removesuffix("_error"))
            axes.set(xlabel="epoch or generation", ylabel="error")
            _zoom_past_the_start(axes, [curve])
            axes.legend()
        if "momentum" in curve:
            caption = "The learning rate and momentum that the search chose for each epoch."
            with gallery.draw(
                "searches", f"{learner}-tuning", f"{name}, settings by epoch", caption, left=0.75, right=0.65
            ) as axes:
                for side, column, colour in zip(
                    (axes, axes.twinx()), ("learning_rate", "momentum"), COLOURS, strict=False
                ):
                    side.plot(curve["step"], curve[column], color=colour, drawstyle="steps-post", lw=1)
                    side.set_ylabel(column.replace("_", " "), color=colour)
                axes.set_xlabel("epoch")
    if bred := {learner: curve for learner, curve in curves.items() if "fitness" in curve}:
        _draw_fitness(gallery, bred)
    if all(name in curves for name in _RIVALS):
        title = f"ga beside hill_climb{_for_label(curves['ga'])}"
        caption = "A population against a single climber, by the number of networks that each has tried."
        with gallery.draw("searches", "ga-and-hill_climb", title, caption) as axes:
            for name, colour in zip(_RIVALS, COLOURS, strict=False):
                for column, dashes in (("train_error", "-"), ("validation_error", ":")):
                    label = f"{name}, {column.removesuffix('_error')}"
                    axes.plot(
                        curves[name]["evaluations"], curves[name][column], dashes, color=colour, label=label
                    )
            axes.set(xlabel="evaluations", ylabel="error")
            _zoom_past_the_start(axes, [curves[name] for name in _RIVALS])
            axes.legend()


def _draw_fitness(gallery: Gallery, curves: dict[str, pd.DataFrame]) -> None:
    title = f"fitness by generation{_for_label(next(iter(curves.values())))}"
    caption = "A solid line is the best network's fitness, and a dotted line is the population's mean."
    with gallery.draw("searches", "fitness", title, caption, **_LEGEND_ROOM) as axes:
        for learner, curve in curves.items():
            (best,) = axes.plot(curve["step"], curve["fitness"], label=learner)
            if "mean_fitness" in curve:
                axes.plot(curve["step"], curve["mean_fitness"], ":", color=best.get_color())
        axes.set(xlabel="generation", ylabel="fitness")
        _legend_above(axes)


def _within(tolerance: float | None) -> str:
    return "the tolerance" if tolerance is None else f"{tolerance:g}"


def draw_lengths(gallery: Gallery, run: LearnerRun) -> None:
    table, kept = pd.DataFrame(run.details["lengths"]), run.details["search"]
    tolerance, score = run.details.get("tolerance"), table["validation_macro_f1"]
    ticks = table.drop_duplicates("length")
    rule = f"The star is the model that was kept: the smallest within {_within(tolerance)} of the best score."
    with gallery.draw(
        "lengths",
        f"{run.learner}-lengths{run.suffix}",
        f"{run.title}, score by beat length",
        rule,
        bottom=0.65,
        **_LEGEND_ROOM,
    ) as axes:
        for inner, rows in table.groupby("learner"):
            axes.plot(np.log(rows["length"]), rows["validation_macro_f1"], "o-", ms=4, label=inner)
        if tolerance is not None:
            axes.axhspan(
                score.max() - tolerance,
                score.max(),
                color="#e8e8e8",
                label=f"within {tolerance:g} of the best",
            )
        chosen = score[(table["learner"] == kept["learner"]) & (table["length"] == kept["length"])].iloc[0]
        axes.plot(
            np.log(kept["length"]), chosen, color=COLOURS[4], label=f"kept: {kept['length']} values", **_KEPT
        )
        axes.set_xticks(
            np.log(ticks["length"]), [f"{row.length}\n{row.rate_hz:.0f} Hz" for row in ticks.itertuples()]
        )
        axes.set(
            xlabel="values in a beat, and the sampling rate that they equal", ylabel="validation macro F1"
        )
        axes.margins(y=0.12)
        _legend_above(axes)


def _logarithmic(axes: Axes, sizes: list[int]) -> None:
    """Label an axis of log(connections). A logarithmic scale of matplotlib's own takes several times as long."""
    round_sizes = [first * 10**power for power in range(7) for first in (1, 3)]
    ticks = [size for size in round_sizes if min(sizes) <= size <= max(sizes)]
    ticks = ticks if len(ticks) > 1 else sorted({max(min(sizes), 1), max(*sizes, 1)})
    axes.set_xticks(np.log(ticks), [f"{size:,}" for size in ticks])
    axes.set_xlabel("connections")


def draw_fronts(gallery: Gallery, runs: list[LearnerRun]) -> None:
    """All the searches of one label on one chart: for each size, the best network that each found."""
    label, suffix = f" for {runs[0].label}" * bool(runs[0].label), runs[0].suffix
    charts = [("front", "error", "validation_error", "validation error (lower is better)")]
    charts += [("trade-off", "score", "validation_macro_f1", "validation macro F1")] * (not label)
    for name, word, column, axis in charts:
        caption = (
            "Each line is a front: the best network that a search found at each size. The star is the one that it "
            "kept: the smallest within its tolerance of the best, by an error that also counts training patients."
            if name == "front"
            else "The same networks by their score. Faint dots are a sample of the candidates that were tried."
        )
        with gallery.draw(
            "networks", name + suffix, f"{word} against connections{label}", caption, **_LEGEND_ROOM
        ) as axes:
            sizes = []
            for run in runs:
                front = pd.DataFrame(run.details["front"])
                x, kept = np.log(front["connections"].clip(1)), front["kept"]
                (line,) = axes.plot(x, front[column], ".-", ms=4, drawstyle="steps-post", label=run.learner)
                axes.plot(x[kept], front[column][kept], color=line.get_color(), **_KEPT)
                sizes += front["connections"].tolist()
                tried = pd.DataFrame(run.details.get("trade_off", []))
                if column in tried:
                    tried = tried.iloc[:: 1 + len(tried) // _MOST_CANDIDATES]
                    axes.plot(
                        np.log(tried["connections"].clip(1)),
                        tried[column],
                        ".",
                        ms=2,
                        alpha=0.25,
                        color=line.get_color(),
                    )
                    sizes += tried["connections"].tolist()
            axes.plot([], [], color="white", label="kept", **_KEPT)
            _logarithmic(axes, sizes)
            axes.set_ylabel(axis)
            _legend_above(axes)


def draw_species(gallery: Gallery, run: LearnerRun) -> None:
    """Hundreds of species come and go, so each band is a place in the order of age, not one species."""
    table = pd.DataFrame(run.details["species"]).sort_values(["step", "species"])
    table["age"] = table.groupby("step").cumcount()
    sizes = table.pivot(index="step", columns="age", values="size").fillna(0)
    caption = "A species is a group of similar networks, which compete mostly with each other."
    with gallery.draw(
        "searches", f"{run.learner}-species", f"{run.title}, species over time", caption, right=0.65
    ) as axes:
        axes.stackplot(sizes.index, sizes.to_numpy().T, lw=0, alpha=0.6)
        axes.set(xlabel="generation", ylabel="networks by species, oldest lowest")
        axes.margins(0)
        founded = axes.twinx()
        founded.plot(table.groupby("step")["species"].max().cummax() + 1, color="black")
        founded.set_ylabel("species founded (line)")
