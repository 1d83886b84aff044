"""Figures of the ECG itself: typical beats, what a network reads, and where the champion goes wrong."""

from typing import Any

import numpy as np
import pandas as pd

from ecgpipe.beats.windows import BEAT_LENGTH
from ecgpipe.datasets.cohort import Catalogues
from ecgpipe.datasets.dataset import Dataset, read_rows
from ecgpipe.datasets.description import FALSE_DETECTION, MISSED
from ecgpipe.datasets.labels import each_label
from ecgpipe.features.columns import spread
from ecgpipe.output import as_text
from ecgpipe.records.channels import find_lead
from ecgpipe.report.canvas import COLOURS, Gallery

_TYPICAL_BEATS = 500
_WORST_PATIENTS = 3
_STRIP_S = 6.0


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


def draw_typical(gallery: Gallery, data: Dataset, medians: dict[str, np.ndarray]) -> None:
    preprocessing = data.description.preprocessing
    leads = preprocessing.leads or ("first lead",)
    for row in sorted({preprocessing.detection_row, *range(1, len(leads), 3)}):
        with gallery.draw("Typical beats", f"typical-{row}", f"Median training beat, {leads[row]}") as axes:
            lines = [axes.plot(_times(data), beat[row])[0] for beat in medians.values()]
            axes.set(
                xlabel="ms from the R peak", ylabel="mV" if preprocessing.in_millivolts else "relative size"
            )
            axes.legend(lines, list(medians), loc="upper right")


def draw_samples_read(
    gallery: Gallery, learner: str, details: dict[str, Any], data: Dataset, beat: np.ndarray
) -> None:
    """Marks the raw values that a network reads. Its drawing names the other inputs."""
    raw = np.array(details["columns"])[details["inputs_read"]] - len(data.description.feature_names)
    if (raw >= 0).any():
        samples = np.unique(raw[raw >= 0] % BEAT_LENGTH)
        with gallery.draw(
            "Evolved networks", f"{learner}-samples", f"{learner}: the {len(samples)} samples it reads"
        ) as axes:
            axes.plot(_times(data), beat, color="#999999")
            axes.plot(_times(data)[samples], beat[samples], "o", ms=3, color=COLOURS[1])
            axes.set(xlabel="ms from the R peak")


def draw_worst_patients(
    gallery: Gallery, data: Dataset, listed: Catalogues, predictions: pd.DataFrame
) -> None:
    wrong = predictions[predictions["truth"] != predictions["predicted"]]
    set_aside = data.records.loc[data.records["problem"] != "", "record"].map(as_text)
    wrong = wrong[~wrong["record"].isin(set_aside)]
    counts = wrong.groupby("patient").size().sort_values(ascending=False, kind="stable")
    items = {
        (name, as_text(item.record)): (own, item)
        for name, own in listed.sources.items()
        for item in own.items
    }
    preprocessing = data.description.preprocessing
    for rank, (patient, errors) in enumerate(counts.head(_WORST_PATIENTS).items(), 1):
        own = wrong[wrong["patient"] == patient]
        record = own["record"].mode()[0]
        catalogue, item = items[own.loc[own["record"] == record, "source"].iloc[0], record]
        catalogue.fetch([item])
        recording = catalogue.read(item)
        signal = recording.signal[
            find_lead(recording.leads, (preprocessing.leads or ("",))[preprocessing.detection_row]) or 0
        ]
        length = min(round(_STRIP_S * recording.fs), len(signal))
        samples = own.loc[own["record"] == record, "sample"].to_numpy()
        start = int(np.clip(samples[len(samples) // 2] - length // 2, 0, len(signal) - length))
        beats = predictions[
            (predictions["record"] == record) & predictions["sample"].between(start, start + length - 1)
        ]
        title = f"Patient {patient}: {errors:,} of {(predictions['patient'] == patient).sum():,} beats wrong"
        with gallery.draw("The champion's worst patients", f"worst-{rank}", title, (5.4, 2.8)) as axes:
            axes.plot(
                np.arange(start, start + length) / recording.fs,
                signal[start : start + length],
                color="#222222",
                lw=0.7,
            )
            low, high = axes.get_ylim()
            axes.set(
                xlabel=f"seconds into record {record}; red is truth → prediction",
                ylim=(low, high + 0.3 * (high - low)),
            )
            for sample, truth, predicted in beats[["sample", "truth", "predicted"]].to_numpy():
                short = {FALSE_DETECTION: "none", MISSED: "missed"}
                text = (
                    truth
                    if truth == predicted
                    else f"{short.get(truth, truth)}\n→{short.get(predicted, predicted)}"
                )
                axes.text(
                    sample / recording.fs,
                    high,
                    text,
                    ha="center",
                    size=6.5,
                    color=COLOURS[truth != predicted],
                )
