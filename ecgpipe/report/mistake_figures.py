"""Strips of ECG from the test patients on whom the champion goes most wrong."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ecgpipe.analysis.page_words import listed, percent, short_label
from ecgpipe.datasets.cohort import Catalogues
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.description import FALSE_DETECTION, LABEL_SEPARATOR, MISSED, Description
from ecgpipe.output import as_text
from ecgpipe.records.channels import find_lead
from ecgpipe.records.recording import Recording
from ecgpipe.report.canvas import COLOURS, INK, WIDTH, Gallery

_WORST_PATIENTS = 3
_STRIP_S = 5.0
_MOST_LEADS = 3
_NO_BEAT = "–"


@dataclass(frozen=True)
class Mistake:
    rows: pd.DataFrame
    """The predictions of the record that is shown."""
    sample: int
    """Where in that record to look."""
    title: str


def _most_wrong_beats(predictions: pd.DataFrame) -> Iterator[Mistake]:
    wrong = predictions[predictions["truth"] != predictions["predicted"]]
    counts = wrong.groupby("patient").size().sort_values(ascending=False, kind="stable")
    for patient, errors in counts.head(_WORST_PATIENTS).items():
        all_own, own = (table[table["patient"] == patient] for table in (predictions, wrong))
        record = own["record"].mode()[0]
        samples = own.loc[own["record"] == record, "sample"].to_numpy()
        title = f"patient {patient}, {errors:,} of {len(all_own):,} beats wrong"
        yield Mistake(all_own[all_own["record"] == record], samples[len(samples) // 2], title)


def _surest_wrong_records(predictions: pd.DataFrame, description: Description) -> Iterator[Mistake]:
    """The records whose mean probabilities lie furthest from their labels, from different patients."""
    columns = [f"p_{name}" for name in description.classes]
    groups = predictions.groupby(["patient", "record", "truth"], sort=False)
    said = groups[columns].mean().dropna()
    truths = [str(truth).removeprefix("'") for truth in said.index.get_level_values("truth")]
    labels = [truth.split(LABEL_SEPARATOR) if description.several_labels else [truth] for truth in truths]
    held = np.array([[name in own for name in description.classes] for own in labels], bool).reshape(
        said.shape
    )
    shares = said.to_numpy()
    called = shares >= 0.5 if description.several_labels else shares == shares.max(axis=1, keepdims=True)
    order = np.argsort(-np.abs(shares - held).sum(axis=1), kind="stable")
    order = order[(called != held).any(axis=1)[order]]
    for row in order[~said.index.get_level_values("patient")[order].duplicated()][:_WORST_PATIENTS]:
        rows = groups.get_group(said.index[row])
        calls = [f"{description.classes[k]} ({percent(shares[row, k])})" for k in np.flatnonzero(called[row])]
        truth, call = (listed([*filter(None, names)] or ["none"]) for names in (labels[row], calls))
        title = f"patient {rows['patient'].iloc[0]} is {truth}, but was called {call}"
        yield Mistake(rows, rows["sample"].iloc[len(rows) // 2], title)


def _draw_leads(axes: Axes, recording: Recording, rows: list[int], strip: slice) -> None:
    """Several leads lie one under another, on the same scale."""
    times, unit = (
        np.arange(strip.start, strip.stop) / recording.fs,
        "mV" if recording.in_millivolts else "unknown unit",
    )
    signals = np.ma.masked_invalid(recording.signal[rows, strip])
    floor = 0.0
    for row, signal in list(zip(rows, signals, strict=True))[::-1]:
        if len(rows) > 1 and signal.count():
            signal = signal - signal.min() + floor
            floor = float(signal.max()) + 0.1 * float(signals.max() - signals.min())
            axes.text(1.01, np.ma.median(signal), recording.leads[row], transform=axes.get_yaxis_transform())
        axes.plot(times, signal, color=INK, lw=0.7)
    axes.margins(x=0)
    axes.set_ylabel(
        f"{recording.leads[rows[0]]}, {unit}" if len(rows) == 1 else f"{unit}, leads shifted apart"
    )


def _label_beats(axes: Axes, beats: pd.DataFrame, fs: float, letters: dict[str, str]) -> None:
    for height, column, heading in ((1.12, "truth", "true"), (1.02, "predicted", "called")):
        axes.text(-0.03, height, heading, ha="right", transform=axes.transAxes)
        for beat in beats.to_dict("records"):
            is_wrong = beat["truth"] != beat["predicted"]
            look = {"color": COLOURS[1], "weight": "bold"} if is_wrong else {}
            text = letters.get(beat[column], _NO_BEAT)
            axes.text(
                beat["sample"] / fs, height, text, look, ha="center", transform=axes.get_xaxis_transform()
            )


def _leads_shown(recording: Recording, data: Dataset) -> list[int]:
    preprocessing = data.description.preprocessing
    leads = preprocessing.leads or ("",)
    spaced = np.linspace(preprocessing.detection_row, max(len(leads) - 2, 0), _MOST_LEADS).round().astype(int)
    wanted = spaced if data.description.labels_records and len(leads) > 1 else [preprocessing.detection_row]
    return list(dict.fromkeys(find_lead(recording.leads, leads[row]) or 0 for row in wanted))


def draw_worst_patients(
    gallery: Gallery, data: Dataset, listed: Catalogues, predictions: pd.DataFrame
) -> None:
    description = data.description
    set_aside = data.records.loc[data.records["problem"] != "", "record"].map(as_text)
    predictions = predictions[~predictions["record"].isin(set_aside)]
    items = {
        (name, as_text(item.record)): (own, item)
        for name, own in listed.sources.items()
        for item in own.items
    }
    letters = {as_text(name): short_label(name, description.classes) for name in description.classes}
    by_beat = not description.labels_records
    mistakes = _most_wrong_beats(predictions) if by_beat else _surest_wrong_records(predictions, description)
    for rank, mistake in enumerate(mistakes, 1):
        source, record, patient = mistake.rows.iloc[0][["source", "record", "patient"]]
        catalogue, item = items[source, record]
        catalogue.fetch([item])
        recording = catalogue.read(item)
        total = recording.signal.shape[1]
        length = min(round(_STRIP_S * recording.fs), total)
        # A whole record has no one place that is wrong, and its first seconds are often noisy.
        start = int(np.clip((mistake.sample or total // 2) - length // 2, 0, total - length))
        beats = mistake.rows[mistake.rows["sample"].between(start, start + length - 1)]
        notes = [f"{patient} is one person, who has records under each of those names."] * ("+" in patient)
        if by_beat:
            notes += [f"{letter} is {name}." for name, letter in letters.items() if letter != name]
            if beats[["truth", "predicted"]].isin([FALSE_DETECTION, MISSED]).any(axis=None):
                notes.append(
                    f"{_NO_BEAT} marks a false detection in the upper row, and a missed beat in the lower."
                )
        top = 0.5 if by_beat else 0.1
        with gallery.draw(
            "mistakes",
            f"worst-{rank}",
            mistake.title,
            " ".join(notes),
            size=(WIDTH, 3),
            left=0.7,
            right=0.4,
            top=top,
        ) as axes:
            _draw_leads(axes, recording, _leads_shown(recording, data), slice(start, start + length))
            axes.set_xlabel(f"seconds into record {record}")
            if by_beat:
                _label_beats(axes, beats, recording.fs, letters)
