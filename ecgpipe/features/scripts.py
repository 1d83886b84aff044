"""Scripts of simulated rhythms: which kind of beat comes when."""

from dataclasses import dataclass

import numpy as np

NORMAL, ATRIAL, VENTRICULAR = range(3)
RHYTHMS = (
    "sinus",
    "atrial_ectopy",
    "atrial_runs",
    "mostly_atrial",
    "fibrillation",
    "paroxysm",
    "ventricular_ectopy",
    "block",
)
BEATS = 120
_SHORTEST_S = 0.34


@dataclass(frozen=True)
class Script:
    kinds: np.ndarray
    gaps: np.ndarray
    """The seconds since the beat before."""
    fibrillating: np.ndarray
    """True for the beats that no P wave leads."""


def _fibrillation(rr: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    gaps = rr * rng.uniform(0.65, 1.1) * rng.lognormal(0, rng.uniform(0.12, 0.3), BEATS)
    if rng.random() < 0.25:  # Flutter: every second, third or fourth atrial wave is conducted.
        cycle = rng.uniform(0.19, 0.25)
        gaps = cycle * np.maximum(np.round(gaps / cycle), 2) * rng.lognormal(0, 0.04, BEATS)
    ectopic = rng.random(BEATS) < rng.uniform(0, 0.15)
    gaps[ectopic] = np.minimum(gaps[ectopic], rng.uniform(0.42, 0.65))
    return np.where(ectopic, VENTRICULAR, NORMAL), np.maximum(gaps, _SHORTEST_S)


def _add_ectopy(
    rhythm: str, rr: float, kinds: np.ndarray, gaps: np.ndarray, rng: np.random.Generator
) -> None:
    kind = VENTRICULAR if rhythm == "ventricular_ectopy" else ATRIAL
    # The mean number of normal beats between runs, and of beats in a run. 1 and 1 is bigeminy.
    between, run = {
        "atrial_ectopy": (rng.choice([1, 2, 6, 12]), 1),
        "atrial_runs": (rng.uniform(8, 25), rng.uniform(2, 14)),
        "mostly_atrial": (rng.uniform(1, 2), rng.uniform(2, 7)),
        "ventricular_ectopy": (rng.choice([1, 1, 2, 6]), rng.choice([1, 1, 1.5, 4])),
    }[rhythm]
    share = rng.uniform(0.35, 0.7) if rhythm == "mostly_atrial" else rng.uniform(0.55, 0.85)
    coupling = max(share * rr, _SHORTEST_S)
    start = int(rng.integers(1, 4))
    while start < BEATS:
        stop = start + int(rng.geometric(1 / run))
        kinds[start:stop] = kind
        gaps[start:stop] = coupling * rng.lognormal(0, 0.04, len(gaps[start:stop]))
        # An atrial beat resets the sinus node; after a ventricular one the pause makes up the time.
        gaps[stop : stop + 1] *= rng.uniform(0.95, 1.25) if kind == ATRIAL else 2 - coupling / rr
        start = stop + int(between if between <= 2 and run == 1 else rng.geometric(1 / between))


def write_script(rhythm: str, rr: float, rng: np.random.Generator) -> Script:
    """`rr` is the sinus rhythm's interval in seconds."""
    beat = np.arange(BEATS)
    breathing = rng.uniform(0, 0.18 if rhythm == "sinus" else 0.04) * np.sin(beat * rng.uniform(0.6, 1.8))
    drift = np.cumsum(rng.normal(0, 0.006, BEATS)) + rng.normal(0, rng.uniform(0.005, 0.03), BEATS)
    if rhythm == "mostly_atrial":  # A sick sinus node is slow, and keeps poor time.
        rr *= rng.uniform(1.1, 2.4)
        drift += rng.normal(0, rng.uniform(0, 0.15), BEATS)
    kinds, gaps, fibrillating = np.full(BEATS, NORMAL), rr * np.exp(breathing + drift), np.zeros(BEATS, bool)
    if rhythm in ("fibrillation", "paroxysm"):
        fibrillating = np.roll(beat >= (rhythm == "paroxysm") * rng.integers(BEATS // 2), rng.integers(BEATS))
        kinds[fibrillating], gaps[fibrillating] = (part[fibrillating] for part in _fibrillation(rr, rng))
    elif rhythm == "block":  # Stretches in which the rate halves, and single dropped beats. None is ectopic.
        halved = np.cumsum(rng.random(BEATS) < 0.05) % 2 == 1
        gaps[halved | (rng.random(BEATS) < 0.02)] *= rng.uniform(1.7, 2)
    elif rhythm != "sinus":
        _add_ectopy(rhythm, rr, kinds, gaps, rng)
    return Script(kinds, gaps, fibrillating)
