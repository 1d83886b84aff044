"""A table's `label` column in the forms that learners, splits and checks need."""

import numpy as np
import pandas as pd

from ecgpipe.datasets.description import FALSE_DETECTION, LABEL_SEPARATOR, Description


def targets(labels: pd.Series, description: Description) -> np.ndarray:
    """Class numbers, with the number after the last class for a false detection.

    Where a record can have several labels, it is a matrix of truth values with a column for each class.
    """
    numbers, distinct = pd.factorize(labels)
    if description.several_labels:
        held = [[name in own.split(LABEL_SEPARATOR) for name in description.classes] for own in distinct]
        return np.array(held, bool).reshape(len(distinct), len(description.classes))[numbers]
    return pd.Index([*description.classes, FALSE_DETECTION]).get_indexer(distinct)[numbers]


def strata(labels: pd.Series, description: Description) -> pd.Series:
    """What a split shares out evenly: the label, or the rarest of a record's several labels."""
    if not description.several_labels:
        return labels
    held = targets(labels, description)
    rarest = np.where(held, held.sum(axis=0), len(held) + 1).argmin(axis=1)
    return pd.Series(np.where(held.any(axis=1), np.array(description.classes)[rarest], ""), labels.index)


def each_label(table: pd.DataFrame, description: Description) -> pd.DataFrame:
    """The table with a row for each label of each of its rows."""
    if not description.several_labels:
        return table
    table = table.assign(label=table["label"].str.split(LABEL_SEPARATOR)).explode("label", ignore_index=True)
    return table[table["label"] != ""].astype({"label": "string"})
