"""Figures of what each learner found. They follow the data, so a new learner gets those that apply to it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ecgpipe.report.canvas import COLOURS, Gallery

_SEARCH = "What the searches found"
_RIVALS = ("ga", "hill_climb")


def _zoom_past_the_start(axes: Axes, curves: list[pd.DataFrame]) -> None:
    """The untrained model's error would flatten the rest."""
    later = pd.concat([curve.iloc[min(1, len(curve) - 1) :] for curve in curves])
    top = 1.3 * later[["train_error", "validation_error"]].to_numpy().max()
    axes.set_ylim(0, top if 0 < top < np.inf else None)
    axes.locator_params("x", nbins=4)


def draw_curves(gallery: Gallery, curves: dict[str, pd.DataFrame]) -> None:
    for learner, curve in curves.items():
        steps = curve["generation" if "generation" in curve else "step"]
        with gallery.draw("Learning curves", f"{learner}-curve", learner, (3.6, 2.4)) as axes:
            for column in ("train_error", "validation_error"):
                axes.plot(steps, curve[column], label=column.removesuffix("_error"))
            axes.set(xlabel="epoch or generation", ylabel="error")
            _zoom_past_the_start(axes, [curve])
            axes.legend()
        if "momentum" in curve:
            with gallery.draw(
                _SEARCH, f"{learner}-tuning", f"{learner}: settings by epoch", right=0.65
            ) as axes:
                for side, column, colour in zip(
                    (axes, axes.twinx()), ("learning_rate", "momentum"), COLOURS, strict=False
                ):
                    side.plot(curve["step"], curve[column], color=colour, drawstyle="steps-post", lw=1)
                    side.set_ylabel(column.replace("_", " "), color=colour)
                axes.set_xlabel("epoch")
        if "fitness" in curve:
            with gallery.draw(_SEARCH, f"{learner}-fitness", f"{learner}: fitness by generation") as axes:
                for column in [name for name in curve if "fitness" in str(name)]:
                    axes.plot(curve["step"], curve[column], label=str(column).replace("_", " "))
                axes.set(xlabel="generation")
                axes.legend()
    if all(name in curves for name in _RIVALS):
        with gallery.draw(_SEARCH, "ga-and-hill_climb", "ga beside hill_climb") as axes:
            for name, colour in zip(_RIVALS, COLOURS, strict=False):
                for column, dashes in (("train_error", "-"), ("validation_error", ":")):
                    label = f"{name}, {column.removesuffix('_error')}"
                    axes.plot(
                        curves[name]["evaluations"], curves[name][column], dashes, color=colour, label=label
                    )
            axes.set(xlabel="evaluations", ylabel="error")
            _zoom_past_the_start(axes, [curves[name] for name in _RIVALS])
            axes.legend()


def _draw_lengths(gallery: Gallery, learner: str, table: pd.DataFrame) -> None:
    ticks = table.drop_duplicates("length")
    for column, label in (("validation_macro_f1", "validation macro F1"), ("size", "weights")):
        with gallery.draw(
            _SEARCH, f"{learner}-{column}", f"{learner}: {label} by beat length", left=0.75
        ) as axes:
            for inner, rows in table.groupby("learner"):
                axes.plot(np.log(rows["length"]), rows[column], "o-", label=inner)
            labels = [f"{row.length} | {row.rate_hz:.0f}" for row in ticks.itertuples()]
            axes.set_xticks(np.log(ticks["length"]), labels, size=7)
            axes.set(xlabel="values a lead | effective rate in Hz", ylabel=label)
            axes.legend()


def _draw_species(gallery: Gallery, learner: str, table: pd.DataFrame) -> None:
    """Hundreds of species come and go, so each band is a place in the order of age, not one species."""
    table = table.sort_values(["step", "species"])
    table["age"] = table.groupby("step").cumcount()
    sizes = table.pivot(index="step", columns="age", values="size").fillna(0)
    with gallery.draw(_SEARCH, f"{learner}-species", f"{learner}: species over time", right=0.65) as axes:
        axes.stackplot(sizes.index, sizes.to_numpy().T, lw=0, alpha=0.6)
        axes.set(xlabel="generation", ylabel="networks by species, oldest lowest")
        axes.margins(0)
        founded = axes.twinx()
        founded.plot(table.groupby("step")["species"].max().cummax() + 1, color="black")
        founded.set_ylabel("species founded (line)")


def draw_findings(gallery: Gallery, learner: str, details: dict[str, Any]) -> None:
    if "lengths" in details:
        _draw_lengths(gallery, learner, pd.DataFrame(details["lengths"]))
    if details.get("species"):
        _draw_species(gallery, learner, pd.DataFrame(details["species"]))
    if details.get("trade_off"):
        table = pd.DataFrame(details["trade_off"]).sort_values("connections", kind="stable")
        with gallery.draw(_SEARCH, f"{learner}-trade-off", f"{learner}: score against connections") as axes:
            axes.plot(
                table["connections"], table["validation_macro_f1"], ".", ms=4, alpha=0.5, label="candidates"
            )
            best = table["validation_macro_f1"].cummax()
            axes.plot(table["connections"], best, drawstyle="steps-post", label="best up to this size")
            axes.set(xlabel="connections", ylabel="validation macro F1")
            axes.legend(loc="lower right")


def draw_roc(gallery: Gallery, details: dict[str, dict[str, Any]], classes: list[str], unit: str) -> None:
    for index, name in list(enumerate(classes))[len(classes) == 2 :]:
        with gallery.draw(
            "ROC curves", f"roc-{index}", f"{name} against the rest, by {unit}", (3.6, 3.2)
        ) as axes:
            named = [learner for learner in ("champion", "baseline", "backprop") if learner in details]
            for learner in [*named, *(learner for learner in details if learner not in named)]:
                hits = details[learner]["roc"][name]
                look: dict[str, Any] = (
                    {"label": learner, "zorder": 3} if learner in named else {"color": "#cccccc", "lw": 0.8}
                )
                axes.plot(np.linspace(0, 1, len(hits)), hits, **look)
            axes.plot([], [], color="#cccccc", label="the others")
            axes.set(xlabel="false positive rate", ylabel="true positive rate")
            axes.legend(loc="lower right")
