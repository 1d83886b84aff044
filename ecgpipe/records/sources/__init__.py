"""One module for each kind of source. A source lists a study's records, with patients and labels."""

from ecgpipe.records.sources.annotated import Annotated
from ecgpipe.records.sources.base import Catalogue, Item, Source
from ecgpipe.records.sources.manifest import Manifest
from ecgpipe.records.sources.ptbxl import PtbXl
from ecgpipe.records.sources.qtdb import QtDb

__all__ = ["KINDS", "Catalogue", "Item", "Source"]

KINDS: dict[str, type[Source]] = {"annotated": Annotated, "manifest": Manifest, "ptb-xl": PtbXl, "qtdb": QtDb}
