"""The `twelve_lead` inputs of a recording."""

import numpy as np

from ecgpipe.features.columns import spread
from ecgpipe.features.dominant import align
from ecgpipe.features.found import Found
from ecgpipe.features.rhythm import intervals
from ecgpipe.features.standard_leads import CHEST_LEADS, LIMB_LEADS, standard_rows
from ecgpipe.features.twelve_lead.atria import atrial_inputs
from ecgpipe.features.twelve_lead.beat import MedianBeat, delineate, middle_beat
from ecgpipe.features.twelve_lead.criteria import criteria_inputs
from ecgpipe.features.twelve_lead.heart import interval_inputs, vector_inputs, voltage_inputs
from ecgpipe.features.twelve_lead.leads import injury_inputs, lead_inputs, lead_measures

_MOST_BEATS = 101  # A prime, so that an even sample seldom meets only one kind of beat in bigeminy.


def median_beat(found: Found, leads: tuple[str, ...]) -> MedianBeat:
    """Four of the limb leads are derived from I and II, so it is the same whether a file holds them or not."""
    chosen = spread(np.flatnonzero(found.telling), _MOST_BEATS)
    rr = intervals(found.peaks, found.fs, found.unreadable)[chosen]
    beats = align(found.signal, found.fs, found.peaks[chosen], rr, found.readable[chosen])
    signal, row = np.nan_to_num(middle_beat(beats), posinf=0, neginf=0), standard_rows(leads)
    limbs = np.array(list(LIMB_LEADS.values())) @ signal[[row["I"], row["II"]]]
    twelve = np.vstack([limbs, signal[[row[name] for name in CHEST_LEADS]]])
    return delineate(twelve, float(np.exp(np.median(rr.usual))))


def median_beat_inputs(beat: MedianBeat) -> dict[str, float]:
    measures = lead_measures(beat)
    named = {
        **interval_inputs(beat),
        **atrial_inputs(beat),
        **vector_inputs(beat),
        **voltage_inputs(beat, measures["t_flat_for_qrs"]),
        **lead_inputs(beat, measures),
        **injury_inputs(beat),
    }
    return named | criteria_inputs(named)


def twelve_lead_features(found: Found, leads: tuple[str, ...]) -> dict[str, float]:
    """`leads` names the rows of the signal, among them I, II and the six chest leads."""
    return median_beat_inputs(median_beat(found, leads))
