"""Sources of WFDB records, which lie in any open PhysioNet database or in a folder of your own."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from ecgpipe.errors import InputError
from ecgpipe.records.fetch import Database
from ecgpipe.sources.base import Source


class WfdbSource(Source):
    database: str | None = None
    version: str | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.database is None) != (self.version is None) or not (self.database or self.watch):
            raise ValueError(
                "give both `database` and `version`, or give `watch`, the folder of your records"
            )
        return self

    @property
    def folder(self) -> str | None:
        return None if self.database else self.watch

    @property
    def where(self) -> str:
        return str(self.database or self.watch)

    @property
    def name_and_version(self) -> tuple[str, str] | None:
        return (self.database, self.version) if self.database and self.version else None

    def file(self, name: str) -> str:
        """A file of the source, as an item names it."""
        return name if self.database else Path(self.where, name).as_posix()

    def files(self) -> set[str]:
        if self.name_and_version:
            return set(Database(*self.name_and_version).files())
        folder = Path(self.where)
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}.")
        return {path.relative_to(folder).as_posix() for path in folder.rglob("*")}

    def root_with(self, files: list[str]) -> Path:
        """The folder that the source's file names start from, once it holds these files."""
        return Database(*self.name_and_version).fetch(files) if self.name_and_version else Path(self.where)

    def main_records(self, available: list[str], files: set[str]) -> list[str]:
        """Those that RECORDS lists, if there is such a file. Others are copies, such as mitdb's x_mitdb."""
        if "RECORDS" not in files:
            return available
        listed = (self.root_with(["RECORDS"]) / "RECORDS").read_text("latin-1").split()
        names, folders = set(listed), tuple(name for name in listed if name.endswith("/"))
        return [record for record in available if record in names or record.startswith(folders)] or available
