"""The settings that every source has."""

from typing import ClassVar

from ecgpipe.errors import InputError
from ecgpipe.settings import Settings
from ecgpipe.sources.catalogue import Catalogue


class Source(Settings):
    labels_beats: ClassVar[bool] = False
    classifies_records: ClassVar[bool] = True
    """Whether a study of this source has a row for each record, unless it says otherwise."""

    kind: str
    watch: str | None = None
    lead: str | None = None
    simulated: bool = False

    @property
    def folder(self) -> str | None:
        """The folder of your own files, which DVC watches. A PhysioNet source has none."""
        return None

    def _list(self) -> Catalogue:
        raise NotImplementedError

    def catalogue(self) -> Catalogue:
        catalogue = self._list()
        if not catalogue.items:
            raise InputError(f"The {self.kind} source has no records.")
        return catalogue.model_copy(update={"lead": self.lead, "simulated": self.simulated})
