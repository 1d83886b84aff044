"""One module for each kind of source. A source lists a study's records, with patients and labels."""

from ecgpipe.sources.annotated import Annotated
from ecgpipe.sources.base import Catalogue, Item, Source
from ecgpipe.sources.manifest import Manifest
from ecgpipe.sources.ptbxl import PtbXl
from ecgpipe.sources.qtdb import QtDb

__all__ = ["KINDS", "Catalogue", "Item", "Source"]

KINDS: dict[str, type[Source]] = {"annotated": Annotated, "manifest": Manifest, "ptb-xl": PtbXl, "qtdb": QtDb}
