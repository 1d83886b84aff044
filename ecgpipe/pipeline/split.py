"""The split stage: share a study's patients among train, validation and test, and check the result."""

import numpy as np
import pandas as pd

from ecgpipe.datasets.dataset import is_labelled
from ecgpipe.datasets.description import FALSE_DETECTION, Description
from ecgpipe.datasets.labels import each_label, strata
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.datasets.schema import validate_beats
from ecgpipe.datasets.splits import by_beat, by_patient, require_patients
from ecgpipe.datasets.study import SplitSettings, load_study_settings

_COLUMNS = ["record", "patient", "sample", "label", "split", "row", "source", "item", "trains", "in_headline"]


def _splits_of_records(
    table: pd.DataFrame, records: pd.DataFrame, description: Description, settings: SplitSettings
) -> pd.Series:
    require_patients(each_label(table[is_labelled(table)], description), description.classes)
    # Labelled records are shared out as records, so that the split does not move with the detector.
    beats = table[
        table["item"].isin(records.index[records["label"].isna()]) & (table["label"] != FALSE_DETECTION)
    ]
    whole = records[~records.index.isin(beats["item"])].reset_index(names="item")
    units = pd.concat([beats, whole.fillna({"label": ""})], ignore_index=True)
    units = units.assign(label=strata(units["label"], description))
    splits = by_patient(units, settings.validation, settings.test, np.random.default_rng(settings.seed))
    return splits.groupby(units["item"]).first()


def split(name: str) -> None:
    study, paths = load_study_settings(name), StudyPaths(name)
    settings, leaks = study.split, study.split.by == "beat"
    description = Description.read(paths.beats).model_copy(
        update={"leaks_patients": leaks, "max_inputs": study.max_inputs, "balance": study.balance}
    )
    table = pd.read_parquet(paths.beats / "real" / "beats.parquet")
    records = pd.read_parquet(paths.beats / "records.parquet")
    if leaks:
        rng = np.random.default_rng(settings.seed)
        table["split"] = by_beat(table, int(settings.validation), int(settings.test), rng)
        records["split"] = np.where(
            records.index.isin(table.loc[table["split"] == "test", "item"]), "test", "train"
        )
    else:
        records["split"] = _splits_of_records(table, records, description, settings)
        table["split"] = table["item"].map(records["split"])

    real = is_labelled(table)
    validate_beats(each_label(table[real].reset_index(drop=True), description), description.classes, leaks)
    description.write(paths.splits)
    table = table[_COLUMNS].assign(**description.caveats)
    table[real].to_parquet(paths.splits / "beats.parquet", index=False)
    table[~real].to_parquet(paths.splits / "detector_errors.parquet", index=False)
    records.to_parquet(paths.splits / "records.parquet")
