"""The segment stage."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from ecgpipe.beats.matching import DetectorScore
from ecgpipe.console import progress
from ecgpipe.datasets.dataset import FALSE_DETECTION, Description, GrowingArray
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.datasets.segment import Cut, Recipe, Segmented, Task, segment
from ecgpipe.datasets.study import Study
from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.output import write_json, write_text
from ecgpipe.parallel import Workers, one_blas_thread
from ecgpipe.records.leads import lead_rows
from ecgpipe.records.messages import about
from ecgpipe.sources import Catalogue, Item

PROCESSES_PAY_FROM = 40  # records


def _recipe(study: Study, catalogue: Catalogue) -> Recipe:
    preprocessing = Preprocessing(study.parts, study.leads, study.window_s, catalogue.in_millivolts)
    return Recipe(preprocessing, catalogue.symbol_codes, study.beats_per_record, "rhythms" in study.augment)


def _task(study: Study, catalogue: Catalogue, recipe: Recipe, item: Item) -> Task:
    recording = catalogue.read(item)
    with about(Path(item.file)):
        rows = lead_rows(recording.leads, study.leads)
        if catalogue.in_millivolts and not recording.in_millivolts and recipe.preprocessing.reads_amplitudes:
            raise InputError("It states no unit of voltage, which this representation needs.")
    others = None
    if study.augment and item.split != "test":
        others = np.delete(recording.signal, rows, axis=0) if "leads" in study.augment else np.empty(0)
    label = catalogue.reference(item) or catalogue.classes.index(item.label or "")
    return Task(item.record, recording.signal[rows], recording.fs, label, others)


def _segmented(study: Study, catalogue: Catalogue, recipe: Recipe, jobs: int) -> Iterator[Segmented]:
    """Files are read here, since a cluster's workers may not see this disk."""
    jobs = jobs if len(catalogue.items) >= PROCESSES_PAY_FROM else 1
    with one_blas_thread(), Workers(recipe, jobs, processes=True) as workers:
        yield from workers.stream(
            segment, (_task(study, catalogue, recipe, item) for item in catalogue.items)
        )


class _Store(ExitStack):
    """One folder of beats: a table, and the arrays that its `row` column points into."""

    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        super().__init__()
        self._folder, self._catalogue = folder, catalogue
        self._features = self.enter_context(GrowingArray(folder / "features.npy", np.float32))
        self._raw = self.enter_context(GrowingArray(folder / "raw.npy", np.float16))
        self._index = [np.empty((0, 5), np.int64)]

    def add(self, number: int, cut: Cut) -> None:
        finite = np.isfinite(cut.features).all(axis=1)
        rows = self._features.rows + np.arange(len(finite))
        self._features.append(cut.features)
        if cut.raw is not None:
            finite &= np.isfinite(cut.raw).all(axis=1)
            self._raw.append(cut.raw)
        self._index.append(np.column_stack(np.broadcast_arrays(number, cut.samples, cut.codes, rows, finite)))

    def add_missed(self, number: int, missed: np.ndarray) -> None:
        self._index.append(np.column_stack(np.broadcast_arrays(number, *missed.T, -1, 1)))

    def write_table(self) -> None:
        numbers, samples, codes, rows, finite = np.concatenate(self._index).T
        records = pd.DataFrame([item.model_dump() for item in self._catalogue.items], dtype="string")
        labels = pd.array([*self._catalogue.classes, FALSE_DETECTION], dtype="string")[codes]
        table = records.loc[numbers, ["record", "patient", "split"]].reset_index(drop=True)
        table = table.assign(sample=samples, label=labels, row=rows, finite=finite.astype(bool))
        table.to_parquet(self._folder / "beats.parquet", index=False)


def segment_study(name: str, study: Study, jobs: int) -> None:
    paths = StudyPaths(name)
    catalogue = Catalogue.model_validate_json(paths.catalogue.read_bytes())
    for label in set(study.measure_classes or ()).difference(catalogue.classes):
        raise InputError(
            f"studies.{name}.measure_classes names '{label}'. {did_you_mean(label, catalogue.classes)}"
        )
    recipe = _recipe(study, catalogue)
    names: list[str] = []
    detector, beats, empty = DetectorScore(), 0, []
    with (
        _Store(paths.beats / "real", catalogue) as real,
        _Store(paths.beats / "augmented", catalogue) as augmented,
        progress(f"{name}: records") as show,
    ):
        for number, result in enumerate(_segmented(study, catalogue, recipe, jobs)):
            if result.beats:
                real.add(number, result.beats)
                names, beats = result.beats.names, beats + len(result.beats.samples)
            if not result.readable:
                empty.append(catalogue.items[number].record)
            real.add_missed(number, result.missed)
            for cut in result.augmented:
                augmented.add(number, cut)
            detector += result.detector
            show(number + 1, len(catalogue.items))
        real.write_table()
        augmented.write_table()
    # A public database's few bad records stay, so that its test split is the published one.
    if empty and (study.source.kind == "manifest" or not beats):
        raise InputError(
            f"No ECG can be read in {len(empty)} of the files. Leave them out: {', '.join(empty[:20])}"
        )

    description = Description(
        study=name,
        classes=catalogue.classes,
        preprocessing=recipe.preprocessing,
        feature_names=names,
        labels_records=not study.labels_beats,
        leaks_patients=study.split.by == "beat",
        simulated=catalogue.simulated,
        max_inputs=study.max_inputs,
        balance=study.balance,
        measure=study.measure,
        measure_classes=list(study.measure_classes or catalogue.classes),
    )
    write_text(paths.beats / "description.json", description.model_dump_json(indent=1) + "\n")
    summary = {"records": len(catalogue.items), "unreadable_records": len(empty), "beats_kept": beats}
    if study.labels_beats:
        scores = ("reference_beats", "missed", "false", "sensitivity", "precision", "mean_offset_ms")
        summary |= {score: getattr(detector, score) for score in scores}
    write_json(paths.metrics("detector"), summary | description.caveats)
