"""Write a cohort's rows to a folder: a table, and the arrays that its `row` column points into."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np

from ecgpipe.datasets.cohort import Cohort, RowTable
from ecgpipe.datasets.rows import Rows


class GrowingArray:
    """A .npy file that is written a few rows at a time, so that no study has to fit in memory."""

    def __init__(self, path: Path, dtype: type) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb")
        self._dtype: np.dtype = np.dtype(dtype)
        self._rows = self._columns = 0
        self._write_header()

    def _write_header(self) -> None:
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self._rows, self._columns)}
        np.lib.format.write_array_header_1_0(self._file, header)  # Padded to one length for any such shape.

    def append(self, rows: np.ndarray) -> None:
        self._file.write(np.ascontiguousarray(rows, self._dtype).tobytes())
        self._rows, self._columns = self._rows + len(rows), rows.shape[1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        with self._file:
            self._file.seek(0)
            self._write_header()


class Store(ExitStack):
    def __init__(self, folder: Path, cohort: Cohort) -> None:
        super().__init__()
        self.index = RowTable(cohort)
        self.feature_names: list[str] = []
        self._folder = folder
        self._features = self.enter_context(GrowingArray(folder / "features.npy", np.float32))
        self._raw = self.enter_context(GrowingArray(folder / "raw.npy", np.float16))

    def add(self, item: int, rows: Rows) -> None:
        finite = np.isfinite(rows.features).all(axis=1)
        self._features.append(rows.features)
        if rows.raw is not None:
            finite &= np.isfinite(rows.raw).all(axis=1)
            self._raw.append(rows.raw)
        self.index.add_rows(item, rows.samples, rows.codes, rows.trains, finite)
        self.feature_names = rows.names

    def write_table(self, **columns: str) -> None:
        self.index.table().assign(**columns).to_parquet(self._folder / "beats.parquet", index=False)
