"""The split stage."""

import numpy as np
import pandas as pd

from ecgpipe.datasets.dataset import FALSE_DETECTION, Description
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.datasets.schema import validate_beats
from ecgpipe.datasets.splits import by_beat, by_patient, require_patients
from ecgpipe.datasets.study import SplitSettings


def split_study(name: str, settings: SplitSettings) -> None:
    paths = StudyPaths(name)
    description = Description.model_validate_json((paths.beats / "description.json").read_bytes())
    table = pd.read_parquet(paths.beats / "real" / "beats.parquet")
    real = (table["row"] >= 0) & (table["label"] != FALSE_DETECTION)
    rng = np.random.default_rng(settings.seed)
    if settings.by == "beat":
        table["split"] = by_beat(table, int(settings.validation), int(settings.test), rng)
    else:
        require_patients(table[real], description.classes)
        # Where records are labelled, records are balanced, so that the split does not move with the detector.
        units = table[table["label"] != FALSE_DETECTION]
        units = units.drop_duplicates("record") if description.labels_records else units
        splits = by_patient(units, settings.validation, settings.test, rng)
        table["split"] = table["record"].map(splits.groupby(units["record"]).first())

    table = table[["record", "patient", "sample", "label", "split", "row", "finite"]].assign(
        **description.caveats
    )
    beats = table[real].reset_index(drop=True)
    validate_beats(beats, description.classes, settings.by == "beat")
    paths.splits.mkdir(parents=True, exist_ok=True)
    beats.drop(columns="finite").to_parquet(paths.splits / "beats.parquet", index=False)
    table[~real].drop(columns="finite").to_parquet(paths.splits / "detector_errors.parquet", index=False)
