"""What a first look at a user's own files decides for a study: the lead to read, and whether units are known."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from ecgpipe.errors import InputError
from ecgpipe.records.channels import find_lead, is_lead_name
from ecgpipe.sources.catalogue import Catalogue

_PREFERRED = ("II", "MLII", "I")


@dataclass(frozen=True)
class Survey:
    lead: str | None
    """The lead that most files share by name. None if each file has one lead, and none says which it is."""
    in_millivolts: bool


def shared_lead(files: Iterable[tuple[str, ...]]) -> str | None:
    """Never a file's first lead as such: the order of columns could then stand in for the label."""
    layouts = Counter(leads for leads in files if len(leads) > 1 or is_lead_name(leads[0]))
    names = dict.fromkeys([*_PREFERRED, *sorted({name for leads in layouts for name in leads})])

    def files_with(name: str) -> int:
        return sum(count for leads, count in layouts.items() if find_lead(leads, name) is not None)

    return max(names, key=lambda name: (files_with(name), is_lead_name(name))) if layouts else None


def survey(catalogues: Iterable[Catalogue]) -> Survey:
    leads, in_millivolts = [], True
    for catalogue in catalogues:
        for item in [] if catalogue.database else catalogue.items:
            with suppress(InputError):  # The record will be set aside, with the reason.
                recording = catalogue.read(item)
                in_millivolts &= recording.in_millivolts
                leads += [] if catalogue.lead else [recording.leads]
    return Survey(shared_lead(leads), in_millivolts)
