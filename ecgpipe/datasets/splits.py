"""Assign rows to train, validation and test."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from ecgpipe.datasets.holdout import hold_out
from ecgpipe.datasets.schema import SPLITS
from ecgpipe.errors import InputError

_DEVELOPMENT = "development"


def require_patients(table: pd.DataFrame, classes: Sequence[str]) -> None:
    counts = table.groupby("label")["patient"].nunique()
    for name in classes:
        if (count := counts.get(name, 0)) < len(SPLITS):
            raise InputError(
                f"The class '{name}' has too few patients to split: {count}. It needs at least {len(SPLITS)}, "
                "one each to train, validate and test. Add patients, merge it with another class, or leave it out."
            )


def _declared(table: pd.DataFrame) -> pd.Series:
    """Each row's patient's split. A test record takes the patient's other records with it."""
    fixed = table["split"].where(table["split"] != _DEVELOPMENT)
    differs = fixed.groupby(table["patient"]).transform("nunique") > 1
    for patient in table.loc[differs, "patient"]:
        raise InputError(f"The sources put patient '{patient}' in more than one split, which would leak.")
    first = [column.groupby(table["patient"]).transform("first") for column in (fixed, table["split"])]
    return first[0].fillna(first[1]).fillna("")


def _top_up(
    name: str, share: float, table: pd.DataFrame, split: pd.Series, rng: np.random.Generator
) -> np.ndarray:
    """The patients to draw into a split, so that with those declared it holds `share` of each class."""
    codes = pd.factorize(table["label"], sort=True)[0]
    declared = (split == name).to_numpy(bool)
    free = split.isin([""] if name == "test" else ["", _DEVELOPMENT]).to_numpy(bool)
    counted = (split != "test").to_numpy(bool) | declared

    def count(rows: np.ndarray) -> np.ndarray:
        return np.bincount(codes[rows], minlength=codes.max() + 1)

    # Only where nothing else is left to draw from does a split take patients that were declared to train.
    if not declared.any():
        free = free | ((split == "train").to_numpy(bool) & (count(free) == 0)[codes])
    shares = np.clip((share * count(counted) - count(declared)) / np.maximum(count(free), 1), 0, 1)
    patients = table["patient"].to_numpy(str)[free]
    wanted = shares * count(np.flatnonzero(free)[np.unique(patients, return_index=True)[1]])
    shares[(wanted < 0.5) & (count(declared) > 0)] = 0  # Those declared are as near to the share as can be.
    if not shares[codes[free]].any():
        return np.empty(0)
    with suppress(ValueError):  # Too few patients. The check of the finished split names the class.
        return np.unique(patients[hold_out(codes[free], patients, shares, rng)])
    return np.empty(0)


def by_patient(table: pd.DataFrame, validation: float, test: float, rng: np.random.Generator) -> pd.Series:
    """Declared splits stand, and a patient's other records follow them. The rest are drawn, source by source.

    `table` has source, patient, label and split (missing where undeclared), in a row for each beat or record.
    """
    split = _declared(table)
    for name, share in (("test", test), ("validation", validation)):
        for _, own in table.groupby("source", sort=False):
            drawn = _top_up(name, share, own, split[own.index], rng)
            split[table["patient"].isin(drawn.astype(object))] = name
    return split.where(split.isin(SPLITS), "train")


def by_beat(table: pd.DataFrame, validation: int, test: int, rng: np.random.Generator) -> pd.Series:
    """The classic protocol, which puts beats of one patient on both sides."""
    if validation + test >= len(table):
        raise InputError(f"{len(table):,} beats are too few to hold out {validation + test:,}.")
    names = np.repeat(SPLITS, [len(table) - validation - test, validation, test])
    return pd.Series(rng.permutation(names), table.index, dtype="string")
