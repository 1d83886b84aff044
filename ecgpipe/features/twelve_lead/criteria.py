"""Whether any of the usual criteria of a kind of disease is met.

Each kind has rare forms, such as an enlarged right atrium, of which a few thousand records hold too few to
learn from. An input that any of the criteria raises lets the common forms teach a model the rare ones.
"""

from typing import NamedTuple

import numpy as np

from ecgpipe.features.scales import FINE_MV, compressed


class Limit(NamedTuple):
    input: str
    value: float
    softness: float
    """The change in the input that counts as one step past the limit. It is negative for a lower limit."""


_CRITERIA = {
    "conduction_criteria": (
        Limit("qrs_length", np.log(0.11), 0.055),
        Limit("pr_prolonged", 0.6, 0.25),  # A PR interval of 200 ms.
        Limit("qrs_axis", np.radians(-40), np.radians(-12)),
        Limit("qrs_axis", np.radians(110), np.radians(12)),
        Limit("second_r V1", compressed(0.15, FINE_MV), 0.3),
    ),
    "hypertrophy_criteria": (
        Limit("highest_voltage", compressed(1.1, 1), 0.07),
        Limit("strain", 0.3, 0.15),
        Limit("p_level II", compressed(0.22), 0.085),
        Limit("p_terminal_depth", compressed(0.12, FINE_MV), 0.16),
    ),
    "infarction_criteria": (
        Limit("q_length_inferior", 0.025, 0.007),
        Limit("q_length_lateral", 0.025, 0.005),
        Limit("first_r V2", compressed(0.085, FINE_MV), -0.4),
        Limit("first_r V3", compressed(0.085, FINE_MV), -0.4),
        Limit("early_qrs_share_worst", compressed(-0.065), -0.3),
        Limit("st_elevation", np.arcsinh(2), 0.18),
        Limit("st_depression", np.arcsinh(2), 0.22),
    ),
}


def criteria_inputs(named: dict[str, float]) -> dict[str, float]:
    """For each kind, a soft maximum of how far its limits are passed. It is negative if none is near."""
    met = {}
    for kind, limits in _CRITERIA.items():
        steps = [(named[limit.input] - limit.value) / limit.softness for limit in limits]
        met[kind] = np.arcsinh(np.logaddexp.reduce(steps) / 2)
    return met | {"any_criteria": max(met.values())}
