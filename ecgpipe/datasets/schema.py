"""What a table of split beats must satisfy before anything is trained on it."""

from collections.abc import Sequence

import pandas as pd
import pandera.pandas as pa

from ecgpipe.errors import InputError

SPLITS = ("train", "validation", "test")
_ROWS_NAMED = 5


def beats_schema(classes: Sequence[str], by_beat: bool) -> pa.DataFrameSchema:
    def in_one_split(table: pd.DataFrame) -> pd.Series:
        return table.groupby("patient")["split"].transform("nunique") <= 1

    def once(table: pd.DataFrame) -> pd.Series:
        return ~table.duplicated(["source", "record", "sample", "label"], keep=False)

    def is_in(split: str, name: str) -> pa.Check:
        return pa.Check(
            lambda table: bool(((table["label"] == name) & (table["split"] == split)).any()),
            error=f"The class '{name}' is missing from the {split} split. Add patients, or change the split",
        )

    checks = [
        pa.Check(once, error="A beat is listed twice"),
        *([] if by_beat else [pa.Check(in_one_split, error="A patient is in two splits")]),
        *(is_in(split, name) for name in classes for split in SPLITS),
    ]
    columns = {
        "record": pa.Column(str),
        "patient": pa.Column(str),
        "sample": pa.Column(int, pa.Check.ge(0, error="A sample number is negative")),
        "label": pa.Column(str, pa.Check.isin(classes, error="A label is unknown")),
        "split": pa.Column(str, pa.Check.isin(SPLITS, error="A split is unknown")),
        "finite": pa.Column(bool, pa.Check.eq(True, error="A beat holds values that are not finite")),
    }
    return pa.DataFrameSchema(columns, checks=checks)


def validate_beats(table: pd.DataFrame, classes: Sequence[str], by_beat: bool) -> None:
    """Raise InputError, naming the first rows at fault. A record of several labels has a row for each."""
    try:
        beats_schema(classes, by_beat).validate(table)
    except pa.errors.SchemaError as error:
        cases = error.failure_cases
        if not isinstance(cases, pd.DataFrame) or cases["index"].isna().all():
            raise InputError(f"{getattr(error.check, 'error', None) or error}.") from None
        rows = table.loc[cases["index"].unique()]
        shown = rows.drop_duplicates(["record", "split"]).head(_ROWS_NAMED)
        lines = [
            f"  row {row.Index}: record {row.record}, patient {row.patient}, "
            f"sample {row.sample}, {row.label}, {row.split}"
            for row in shown.itertuples()
        ]
        reason = getattr(error.check, "error", None) or f"The column '{error.schema.name}' has empty cells"
        raise InputError("\n".join([f"{reason}, in {len(rows):,} rows such as:", *lines])) from None
