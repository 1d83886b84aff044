import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecgpipe.datasets.holdout import even_quotas, hold_out
from ecgpipe.datasets.schema import SPLITS, validate_beats
from ecgpipe.datasets.splits import by_beat, by_patient, require_patients
from ecgpipe.errors import InputError


def beats(patients_a_class=3):
    rows = [
        {
            "record": f"r{label}{n}",
            "patient": f"p{label}{n}",
            "sample": sample,
            "label": label,
            "split": SPLITS[n % 3],
        }
        for label in "ab"
        for n in range(patients_a_class)
        for sample in (10, 20)
    ]
    return pd.DataFrame(rows).assign(finite=True, source="one")


def undeclared(table):
    return table.assign(split=pd.array([None] * len(table), dtype="string"))


@pytest.mark.parametrize(
    ("column", "value", "reason", "row"),
    [
        ("finite", False, "not finite", 3),
        ("label", "c", "label is unknown", 3),
        ("sample", 10, "listed twice", 2),
        ("split", "train", "patient is in two splits", 3),
        ("split", "holdout", "split is unknown", 3),
        ("patient", None, "empty cells", 3),
    ],
)
def test_the_schema_names_the_fault_and_its_row(column, value, reason, row):
    table = beats()
    validate_beats(table, "ab", by_beat=False)
    table.loc[3, column] = value
    with pytest.raises(InputError, match=rf"(?s){reason}.*row {row}: record ra1"):
        validate_beats(table, list("ab"), by_beat=False)


def test_an_empty_class_is_refused():
    with pytest.raises(InputError, match="class 'c' is missing from the train split"):
        validate_beats(beats(), list("abc"), by_beat=False)
    with pytest.raises(InputError, match="class 'a' is missing from the test split"):
        validate_beats(beats().drop([4, 5]), list("ab"), by_beat=False)


def test_only_a_by_beat_split_may_share_patients():
    table = beats().assign(patient="one")
    validate_beats(table, list("ab"), by_beat=True)
    with pytest.raises(InputError, match="two splits"):
        validate_beats(table, list("ab"), by_beat=False)


@given(st.integers(3, 12), st.integers(0, 99))
def test_a_drawn_split_keeps_patients_apart_and_every_class_everywhere(patients, seed):
    table = undeclared(beats(patients))
    table["split"] = by_patient(table, 0.25, 0.25, np.random.default_rng(seed))
    assert table.groupby("patient")["split"].nunique().max() == 1
    assert len(table.groupby(["label", "split"])) == 6


def test_declared_splits_stand_and_a_patients_other_records_follow():
    table = undeclared(beats(5))
    table.loc[[0, 10], "split"] = "test"
    split = by_patient(table, 0.25, 0.25, np.random.default_rng(0))
    assert list(np.flatnonzero(split == "test")) == [0, 1, 10, 11]
    assert (split == "validation").sum() == 4


def test_a_class_with_too_few_patients_is_named():
    with pytest.raises(InputError, match="'a' has too few patients to split: 2"):
        require_patients(beats(2), "ab")


def test_a_by_beat_split_has_the_counts_asked_for():
    split = by_beat(beats(10), 7, 5, np.random.default_rng(0))
    assert split.value_counts().to_dict() == {"train": 28, "validation": 7, "test": 5}


def test_hold_out_never_takes_the_only_patient_of_a_class():
    groups = np.repeat(np.arange(6), 10)
    codes = ((groups == 2) & (np.arange(60) % 10 < 3)).astype(int)
    for seed in range(10):
        held = hold_out(codes, groups, 0.4, np.random.default_rng(seed))
        assert set(groups[held]).isdisjoint({2, *groups[~held]})
        assert held.sum() == 20


def test_rare_classes_are_kept_whole_and_the_rest_share_what_is_left():
    codes = np.repeat([0, 1, 2], [100, 4, 50])
    assert [(codes[rows[0]], quota) for rows, quota in even_quotas(codes, 30)] == [(1, 4), (2, 13), (0, 13)]


def patients_in(split, table, name):
    return set(table.loc[split == name, "patient"])


def test_a_few_declared_test_patients_are_joined_by_drawn_ones():
    table = undeclared(beats(12))
    table.loc[[0, 2], "split"] = "test"
    tested = patients_in(by_patient(table, 0.25, 0.25, np.random.default_rng(0)), table, "test")
    assert tested > {"pa0", "pa1"}
    assert sorted(patient[1] for patient in tested) == list("aaabbb")


def test_a_fixed_test_set_gets_no_drawn_patients():
    table = beats(12).assign(split="development")
    table.loc[[0, 24], "split"] = "test"
    assert patients_in(by_patient(table, 0.25, 0.25, np.random.default_rng(0)), table, "test") == {
        "pa0",
        "pb0",
    }


def test_patients_declared_to_train_stay_there_while_others_can_be_drawn():
    table = undeclared(beats(12))
    kept = table["patient"].str[2:].astype(int) < 4
    table.loc[kept, "split"] = "train"
    assert set(by_patient(table, 0.25, 0.25, np.random.default_rng(0))[kept]) == {"train"}


@given(st.integers(0, 99))
def test_a_person_in_two_sources_stays_in_one_split_and_each_source_is_tested(seed):
    first, second = undeclared(beats(8)), undeclared(beats(8)).assign(source="two")
    second["patient"] = second["patient"].where(second["patient"].str[2:] < "3", second["patient"] + "x")
    table = pd.concat([first, second], ignore_index=True)
    table["split"] = by_patient(table, 0.25, 0.25, np.random.default_rng(seed))
    assert table.groupby("patient")["split"].nunique().max() == 1
    assert len(table.groupby(["source", "split"])) == 6


def test_sources_that_disagree_on_a_persons_split_are_refused():
    table = pd.concat([beats(), beats().assign(source="two", split="test")], ignore_index=True)
    with pytest.raises(InputError, match="'pa0' in more than one split"):
        by_patient(table, 0.25, 0.25, np.random.default_rng(0))
