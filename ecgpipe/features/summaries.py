"""The parts that describe a whole recording, and not one of its beats."""

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.features.found import Found
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.standard_leads import has_twelve_leads
from ecgpipe.features.strip.inputs import strip_features, strips_of
from ecgpipe.features.twelve_lead.inputs import twelve_lead_features

SUMMARY_PARTS = {"strip", "twelve_lead"}


def summary_features(found: Found, preprocessing: Preprocessing) -> dict[str, float]:
    """Needs at least one beat. Beside other parts, `twelve_lead` adds nothing unless the leads are there."""
    parts, leads = preprocessing.representation, preprocessing.leads or ()
    named: dict[str, float] = {}
    if "strip" in parts:
        values, names = strip_features(found, preprocessing.detection_row, strips_of(found))
        named |= zip(names, np.mean(values, axis=0).tolist(), strict=True)
    if "twelve_lead" in parts and has_twelve_leads(leads):
        named |= twelve_lead_features(found, leads)
    elif parts == ("twelve_lead",):
        raise InputError("The part twelve_lead needs the leads I, II and V1 to V6 among the study's `leads`.")
    return named
