"""The segment stage: find the beats of a study's records, and store the rows that learners read."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ecgpipe.beats.matching import DetectorScore
from ecgpipe.console import progress
from ecgpipe.datasets.augmented import Augmentation, training_rows
from ecgpipe.datasets.cohort import Catalogues, Cohort, classes_of, has_noise_class, person
from ecgpipe.datasets.description import Description
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.datasets.rows import Recipe
from ecgpipe.datasets.store import Store
from ecgpipe.datasets.study import Study, load_study_settings
from ecgpipe.datasets.survey import survey
from ecgpipe.errors import InputError
from ecgpipe.features.inputs import raw_names
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.output import write_csv, write_json
from ecgpipe.parallel import PROCESSES_PAY_FROM, Workers, one_blas_thread
from ecgpipe.pipeline.stamps import under_dvc
from ecgpipe.pipeline.watch import files_unchanged
from ecgpipe.sources.catalogue import Catalogue
from ecgpipe.sources.noise import read_noise

MOST_SET_ASIDE = (
    0.2  # Of a source's records. More points to a mistake that they share, such as the wrong leads.
)
_ALWAYS_SET_ASIDE = 2
_PROBLEMS_SHOWN = 10
_DETECTOR_SCORES = ("reference_beats", "missed", "false", "sensitivity", "precision", "mean_offset_ms")


@dataclass
class _Segmented:
    records: pd.DataFrame
    feature_names: list[str]
    rows: int
    detector: dict[str, DetectorScore]
    signals: dict[bytes, list[int]] = field(default_factory=dict)
    """The records that hold each signal."""


def _describe(name: str, study: Study, sources: Mapping[str, Catalogue]) -> Description:
    found, several = survey(sources.values()), any(each.several_labels for each in sources.values())
    if several and study.classifies != "records":
        raise InputError(
            f"'{name}' gives records several labels, so it needs `classify: records` and a split by patient."
        )
    leads = study.leads or (None if found.lead is None else (found.lead,))
    preprocessing = Preprocessing(study.parts, leads, study.window_s, found.in_millivolts, study.classifies)
    by_record = study.prefers_records or study.classifies == "records"
    symbols = {symbol: label for each in sources.values() for symbol, label in (each.symbols or {}).items()}
    return Description(
        study=name,
        classes=classes_of(sources),
        symbols=symbols or None,
        preprocessing=preprocessing,
        raw_names=raw_names(preprocessing),
        labels_records=not study.labels_beats,
        several_labels=several,
        default_measure="record_auc" if several else "record_f1" if by_record else "macro_f1",
        simulated=any(each.simulated for each in sources.values()),
    )


def _segment(
    label: str, cohort: Cohort, settings: Augmentation, real: Store, extra: Store | None, jobs: int
) -> _Segmented:
    names = [name for name, _, _ in cohort]
    detector, signals = dict.fromkeys(cohort.sources, DetectorScore()), dict[bytes, list[int]]()
    jobs = jobs if len(cohort) >= PROCESSES_PAY_FROM else 1
    with one_blas_thread(), Workers(settings, jobs, processes=True) as workers, progress(label) as show:
        for item, result in enumerate(workers.stream(training_rows, cohort.tasks())):
            real.index.add_record(result)
            if result.rows is not None:
                real.add(item, result.rows)
                signals.setdefault(result.signal_digest, []).append(item)
            for rows in result.augmented:
                (extra or real).add(item, rows)
            detector[names[item]] += result.detector
            show(item + 1, len(cohort))
    return _Segmented(real.index.records(), real.feature_names, real.index.rows, detector, signals)


def _report_set_aside(records: pd.DataFrame, path: Path) -> None:
    bad = records[records["problem"] != ""]
    write_csv(path, ["source", "record", "problem"], bad[["source", "record", "problem"]].to_numpy())
    for source, own in bad.groupby("source", sort=False):
        total = (records["source"] == source).sum()
        lines = "".join(f"\n  {row.record}: {row.problem}" for row in own.head(_PROBLEMS_SHOWN).itertuples())
        if len(own) == total or len(own) > max(_ALWAYS_SET_ASIDE, MOST_SET_ASIDE * total):
            raise InputError(
                f"{len(own):,} of the {total:,} records of {source} cannot be used, which is too many:{lines}"
            )
        print(
            f"Set aside {len(own):,} of the {total:,} records of {source}. {path} lists them.{lines}",
            file=sys.stderr,
        )


def _refuse_twins(cohort: Cohort, found: _Segmented) -> None:
    own = {name for name, catalogue in cohort.sources.items() if not catalogue.database}
    for items in (items for items in found.signals.values() if len(items) > 1):
        twins = found.records.loc[items].drop_duplicates("patient")
        if len(twins) > 1 and own.intersection(twins["source"]):
            raise InputError(
                f"{' and '.join(twins['record'][:2])} hold the same signal under two patients, "
                "which would leak it across the split. Remove one of them."
            )


def _outsiders(listed: Catalogues) -> dict[str, Catalogue]:
    """The external sources without the people whom the study itself holds."""
    known = {person(item, True) for catalogue in listed.sources.values() for item in catalogue.items}
    outsiders = {}
    for name, catalogue in listed.external.items():
        items = [item for item in catalogue.items if person(item, True) not in known]
        if not items:
            raise InputError(
                f"Every patient of the external source {name} has the name of one in the study itself."
            )
        if shared := len(catalogue.items) - len(items):
            print(
                f"Left {shared:,} records out of {name}, since their patients are in the study.",
                file=sys.stderr,
            )
        outsiders[name] = catalogue.model_copy(update={"items": items})
    return outsiders


def _summary(records: pd.DataFrame, detector: DetectorScore) -> dict[str, object]:
    leads = records.loc[records["leads"] != "", "leads"].value_counts()
    return {
        "records": len(records),
        "unreadable_records": int((records["problem"] != "").sum()),
        "leads_read": leads.sort_index().to_dict(),
        **{score: getattr(detector, score) for score in _DETECTOR_SCORES if detector.reference_beats},
    }


def segment(name: str, jobs: int) -> None:
    study, paths = load_study_settings(name), StudyPaths(name)
    listed = Catalogues.model_validate_json(paths.catalogue.read_bytes())
    with files_unchanged(name, study.folders, under_dvc()):
        description = _describe(name, study, listed.sources)
        cohort, outside = (
            Cohort.for_classes(each, description) for each in (listed.sources, _outsiders(listed))
        )
        recipe = Recipe(
            description.preprocessing, study.beats_per_record, has_noise_class(description.classes)
        )
        settings = Augmentation(recipe, study.augment, read_noise() if "noise" in study.augment else {})
        with Store(paths.beats / "real", cohort) as real, Store(paths.beats / "augmented", cohort) as extra:
            found = _segment(f"{name}: records", cohort, settings, real, extra, jobs)
            _report_set_aside(found.records, paths.beats / "set_aside.csv")
            _refuse_twins(cohort, found)
            real.write_table()
            extra.write_table()
        with Store(paths.external, outside) as store:
            external = _segment(f"{name}: external records", outside, Augmentation(recipe), store, None, jobs)
            _report_set_aside(external.records, paths.external / "set_aside.csv")
            store.write_table(split="test")
    for digest in found.signals.keys() & external.signals.keys():
        record = external.records["record"][external.signals[digest][0]]
        raise InputError(
            f"The external record {record} holds the same signal as one of the study's own. Remove it."
        )
    found.records.to_parquet(paths.beats / "records.parquet")
    external.records.to_parquet(paths.external / "records.parquet")
    description.model_copy(update={"feature_names": found.feature_names}).write(paths.beats)

    summary = _summary(found.records, sum(found.detector.values(), DetectorScore()))
    summary[f"{study.classifies}_kept"] = found.rows
    if len(cohort.sources) > 1:
        by_source = found.records.groupby("source", sort=False)
        summary["sources"] = {key: _summary(own, found.detector[str(key)]) for key, own in by_source}
    if not study.leads and description.preprocessing.leads:
        print(f"{name} names no leads, so it reads {description.preprocessing.leads[0]}.", file=sys.stderr)
    flags = {"leaks_patients": study.split.by == "beat", "simulated": description.simulated}
    write_json(paths.metrics("detector"), summary | {flag: True for flag, holds in flags.items() if holds})
