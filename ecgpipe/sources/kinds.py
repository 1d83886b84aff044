"""The kinds of source that params.yaml can name."""

from typing import Any

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.settings import check
from ecgpipe.sources.annotated import Annotated
from ecgpipe.sources.base import Source
from ecgpipe.sources.challenge2017 import Challenge2017
from ecgpipe.sources.headers import Headers
from ecgpipe.sources.manifest import Manifest
from ecgpipe.sources.ptbxl import PtbXl
from ecgpipe.sources.qtdb import QtDb

KINDS: dict[str, type[Source]] = {
    "annotated": Annotated,
    "challenge-2017": Challenge2017,
    "headers": Headers,
    "manifest": Manifest,
    "ptb-xl": PtbXl,
    "qtdb": QtDb,
}


def source_of(block: Any, where: str) -> Source:
    kind = str(block.get("kind")) if isinstance(block, dict) else ""
    if kind not in KINDS:
        raise InputError(f"{where}.kind cannot be '{kind}'. {did_you_mean(kind, KINDS)}")
    return check(KINDS[kind], block, where)
