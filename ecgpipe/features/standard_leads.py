"""The twelve standard leads, of which four follow from the other eight."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ecgpipe.records.channels import find_lead
from ecgpipe.records.leads import lead_rows
from ecgpipe.records.recording import Recording

LIMB_LEADS = {
    "I": (1, 0),
    "II": (0, 1),
    "III": (-1, 1),
    "aVR": (-0.5, -0.5),
    "aVL": (1, -0.5),
    "aVF": (-0.5, 1),
}
"""Each limb lead as a sum of leads I and II, by the laws of Einthoven and Goldberger."""
CHEST_LEADS = ("V1", "V2", "V3", "V4", "V5", "V6")
TWELVE_LEADS = (*LIMB_LEADS, *CHEST_LEADS)


@lru_cache(maxsize=64)
def standard_rows(leads: tuple[str, ...]) -> dict[str, int]:
    """The position of each of the twelve standard leads that is among `leads`."""
    return {name: row for name in TWELVE_LEADS if (row := find_lead(leads, name)) is not None}


def has_twelve_leads(leads: tuple[str, ...]) -> bool:
    """Whether all twelve are present, or can be derived."""
    return standard_rows(leads).keys() >= {"I", "II", *CHEST_LEADS}


def derived_rows(leads: tuple[str, ...]) -> set[int]:
    """The positions of the limb leads that only repeat what leads I and II hold."""
    rows = standard_rows(leads)
    independent = {"I", "II"}
    return {rows[name] for name in LIMB_LEADS.keys() - independent if rows.keys() >= {name, *independent}}


def take_leads(recording: Recording, wanted: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The signals and names of the wanted leads. Limb leads that are missing are derived from I and II."""
    signal, leads, present = recording.signal, recording.leads, standard_rows(recording.leads)
    missing = [name for name in standard_rows(tuple(wanted)) if name in LIMB_LEADS and name not in present]
    if missing and present.keys() >= {"I", "II"}:
        weights = np.array([LIMB_LEADS[name] for name in missing], signal.dtype)
        signal = np.vstack([signal, weights @ signal[[present["I"], present["II"]]]])
        leads = (*leads, *missing)
    rows = lead_rows(leads, wanted)
    return signal[rows[0], None] if len(rows) == 1 else signal[rows], tuple(leads[row] for row in rows)
