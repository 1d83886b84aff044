"""Figures of the ECG itself: typical beats, and the samples that a network reads."""

import numpy as np
from matplotlib.axes import Axes

from ecgpipe.beats.windows import BEAT_LENGTH
from ecgpipe.datasets.dataset import Dataset, read_rows
from ecgpipe.datasets.labels import each_label
from ecgpipe.features.columns import spread
from ecgpipe.report.canvas import COLOURS, GREY, Gallery, shortened
from ecgpipe.report.runs import LearnerRun

_TYPICAL_BEATS = 500


def typical_beats(data: Dataset) -> dict[str, np.ndarray]:
    """Each class's median training beat, shape (leads, 401)."""
    train, medians = each_label(data.labelled("train"), data.description), {}
    for name in data.description.classes:
        rows = spread(train.loc[train["label"] == name, "row"].to_numpy(), _TYPICAL_BEATS)
        beats = read_rows(data.folder / "raw.npy", rows).astype(np.float32)
        medians[name] = np.median(beats, axis=0).reshape(-1, BEAT_LENGTH)
    return medians


def _times(data: Dataset) -> np.ndarray:
    return np.linspace(*data.description.preprocessing.window_s, BEAT_LENGTH) * 1000


def _label_axes(axes: Axes, data: Dataset) -> None:
    unit = "mV" if data.description.preprocessing.in_millivolts else "relative size"
    axes.set(xlabel="ms from the R peak", ylabel=unit)


def draw_typical(gallery: Gallery, data: Dataset, medians: dict[str, np.ndarray]) -> None:
    preprocessing = data.description.preprocessing
    leads = preprocessing.leads or ("the first lead",)
    for row in sorted({preprocessing.detection_row, *range(1, len(leads), 3)}):
        with gallery.draw(
            "beats", f"typical-{row}", f"each class's median training beat in {leads[row]}"
        ) as axes:
            lines = [axes.plot(_times(data), beat[row])[0] for beat in medians.values()]
            _label_axes(axes, data)
            axes.legend(lines, [shortened(name, 22) for name in medians], loc="upper right")


def draw_samples_read(gallery: Gallery, run: LearnerRun, data: Dataset, beat: np.ndarray) -> None:
    """Marks the raw values that a network reads. Its drawing names the other inputs."""
    raw = np.array(run.details["columns"])[run.details["inputs_read"]] - len(data.description.feature_names)
    if (raw >= 0).any():
        samples = np.unique(raw[raw >= 0] % BEAT_LENGTH)
        name, title = (
            f"{run.learner}-samples{run.suffix}",
            f"{run.title}, the {len(samples)} samples it reads",
        )
        with gallery.draw(
            "inputs", name, title, "Each dot is a time at which the network reads the beat."
        ) as axes:
            axes.plot(_times(data), beat, color=GREY)
            axes.plot(_times(data)[samples], beat[samples], "o", ms=3, color=COLOURS[1])
            _label_axes(axes, data)
