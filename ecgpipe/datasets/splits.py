"""Assign beats to train, validation and test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ecgpipe.datasets.holdout import hold_out
from ecgpipe.datasets.schema import SPLITS
from ecgpipe.errors import InputError


def require_patients(table: pd.DataFrame, classes: Sequence[str]) -> None:
    counts = table.groupby("label")["patient"].nunique()
    for name in classes:
        if (count := counts.get(name, 0)) < len(SPLITS):
            raise InputError(
                f"The class '{name}' has too few patients to split: {count}. It needs at least {len(SPLITS)}, "
                "one each to train, validate and test. Add patients, merge it with another class, or leave it out."
            )


def by_patient(table: pd.DataFrame, validation: float, test: float, rng: np.random.Generator) -> pd.Series:
    """Declared splits stand, and a patient's other records follow them. What is not declared is drawn.

    `table` has patient, label and split (missing where undeclared), in a row for each beat or each record.
    """
    split = table["split"].fillna(table.groupby("patient")["split"].transform("first"))
    codes = pd.factorize(table["label"], sort=True)[0]
    for name, fraction in (("test", test), ("validation", validation)):
        if (split == name).any():
            continue
        free = split.isna() if name == "test" and split.isna().any() else split.isna() | (split == "train")
        rows = np.flatnonzero(free)
        try:
            held = hold_out(codes[rows], table["patient"].to_numpy(str)[rows], fraction, rng)
        except ValueError:
            raise InputError(f"Too few patients are left to hold any out for the {name} split.") from None
        split.iloc[rows[held]] = name
    return split.fillna("train")


def by_beat(table: pd.DataFrame, validation: int, test: int, rng: np.random.Generator) -> pd.Series:
    """The classic protocol, which puts beats of one patient on both sides."""
    if validation + test >= len(table):
        raise InputError(f"{len(table):,} beats are too few to hold out {validation + test:,}.")
    names = np.repeat(SPLITS, [len(table) - validation - test, validation, test])
    return pd.Series(rng.permutation(names), table.index, dtype="string")
