"""Simulated ECGs with known beats and labels, for the demo and the tests.

A beat is a sum of Gaussian waves. Each wave is a vector in the chest, and a lead records its projection.
The seed decides the patient, so one seed gives the same heart at any rate and in any lead.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.records.recording import Recording, ReferenceBeats

# Degrees: (down from the patient's left, forwards from the frontal plane).
LEAD_ANGLES = {
    **{"I": (0, 0), "II": (60, 0), "III": (120, 0), "aVR": (-150, 0), "aVL": (-30, 0), "aVF": (90, 0)},
    **{"V1": (0, 115), "V2": (0, 95), "V3": (10, 70), "V4": (20, 45), "V5": (15, 20), "V6": (10, 0)},
}
BEFORE_S, AFTER_S = 0.35, 0.65  # How far a beat's waves reach from its R peak.
COUNTS_PER_MV = 1000
SHORTEST_COHORT_S = 10


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What ails the simulated patient and the recording. The defaults are a healthy heart, well recorded."""

    heart_rate: float | None = None
    """Beats a minute. By default the patient's own, from 55 to 95."""
    atrial_share: float = 0.0
    """The share of beats that are atrial and premature (symbol A)."""
    ventricular_share: float = 0.0
    """The share of beats that are ventricular and premature (symbol V)."""
    bigeminy: bool = False
    """Every second beat is ventricular."""
    fibrillation: bool = False
    """Irregular intervals and no P waves."""
    st_shift_mv: float = 0.0
    q_wave_mv: float = 0.0
    """The depth added to the Q wave."""
    t_wave_mv: float | None = None
    """By default the patient's own, about a quarter of the R wave."""
    qrs_stretch: float = 1.0
    """About 2 for a bundle branch block."""
    wander_mv: float = 0.05
    noise_mv: float = 0.01
    """The standard deviation of white noise."""
    hum_mv: float = 0.0
    hum_hz: float = 50.0


class Wave(NamedTuple):
    centre_s: float
    width_s: float
    size_mv: float
    angles: tuple[float, float]


def simulate(
    seconds: float = 30.0,
    fs: float = 360.0,
    *,
    seed: int = 0,
    leads: Sequence[str] = ("II", "V2"),
    conditions: Conditions | None = None,
) -> tuple[Recording, ReferenceBeats]:
    """One simulated patient's recording, and its beats. Each reference sample is the centre of an R wave."""
    conditions = conditions or Conditions()
    _check(seconds, fs, leads, conditions)
    patient, rhythm, recorder = np.random.default_rng(seed).spawn(3)
    own_rate = patient.uniform(55, 95)
    rr = 60 / (conditions.heart_rate or own_rate)
    times, symbols = _beats(seconds, rr, conditions, rhythm)
    samples = np.rint(times * fs).astype(np.int64)

    before, length = round(BEFORE_S * fs), round(seconds * fs)
    lags = np.arange(-before, round(AFTER_S * fs)) / fs
    axes = np.array([_direction(*LEAD_ANGLES[lead]) for lead in leads])
    shapes = {symbol: axes @ _draw(waves, lags) for symbol, waves in _waves(rr, conditions, patient).items()}
    gains = 1 + 0.06 * np.sin(2 * np.pi * 0.25 * times) + rhythm.normal(0, 0.02, len(times))
    padded = np.zeros((len(leads), length + len(lags)), np.float32)
    for sample, symbol, gain in zip(samples, symbols, gains, strict=True):
        padded[:, sample : sample + len(lags)] += gain * shapes[symbol]
    signal = np.array(
        [lead + _artefacts(length, fs, conditions, recorder) for lead in padded[:, before:][:, :length]]
    )
    return (
        Recording(signal, float(fs), tuple(leads), in_millivolts=True),
        ReferenceBeats(samples, symbols, unscored=np.empty((0, 2), np.int64)),
    )


def write_cohort(
    folder: Path | str, patients: int = 24, seconds: float = 60.0, fs: float = 250.0, seed: int = 0
) -> Path:
    """Write one simulated WFDB record for each patient, and manifest.csv, whose path is returned.

    Every second patient has an infarction: Q waves and an ST shift, from slight to plain. All have N, A
    and V beats.
    """
    import wfdb

    if patients < 1 or seconds < SHORTEST_COHORT_S:
        raise InputError(f"A simulated cohort needs at least 1 patient and {SHORTEST_COHORT_S} seconds.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    rows = ["file,patient,label"]
    for number in range(patients):
        rng = np.random.default_rng([seed, number])
        name, ill = f"sim{number:03d}", number % 2 == 1
        conditions = Conditions(
            atrial_share=rng.uniform(0.06, 0.12),
            ventricular_share=rng.uniform(0.06, 0.12),
            st_shift_mv=rng.uniform(0.04, 0.22) if ill else rng.uniform(-0.03, 0.06),
            q_wave_mv=rng.uniform(0.06, 0.35) if ill else rng.uniform(0, 0.06),
            wander_mv=rng.uniform(0.03, 0.2),
            noise_mv=rng.uniform(0.01, 0.03),
            hum_mv=rng.uniform(0, 0.02),
        )
        recording, beats = simulate(seconds, fs, seed=int(rng.integers(2**32)), conditions=conditions)
        count = len(recording.leads)
        wfdb.wrsamp(
            name,
            fs,
            units=["mV"] * count,
            sig_name=list(recording.leads),
            d_signal=np.rint(recording.signal.T * COUNTS_PER_MV).astype(np.int16),
            fmt=["16"] * count,
            adc_gain=[COUNTS_PER_MV] * count,
            baseline=[0] * count,
            comments=["Simulated by ecgpipe. This is no real patient."],
            write_dir=str(folder),
        )
        wfdb.wrann(name, "atr", beats.samples, beats.symbols.tolist(), write_dir=str(folder))
        rows.append(f"{name}.hea,{name},{'infarction' if ill else 'normal'}")
    manifest = Path(folder) / "manifest.csv"
    manifest.write_text("\n".join(rows) + "\n", encoding="utf-8", newline="\n")
    return manifest


def _check(seconds: float, fs: float, leads: Sequence[str], conditions: Conditions) -> None:
    if not (0 < seconds < np.inf and 0 < fs < np.inf and len(leads)):
        raise InputError("A simulation needs a positive duration, a positive rate and at least one lead.")
    for lead in leads:
        if lead not in LEAD_ANGLES:
            raise InputError(f"The simulator has no lead '{lead}'. {did_you_mean(lead, LEAD_ANGLES)}")
    if conditions.heart_rate is not None and not 10 <= conditions.heart_rate <= 300:
        raise InputError("heart_rate must be from 10 to 300 beats a minute.")
    shares = conditions.atrial_share, conditions.ventricular_share
    if not (min(shares) >= 0 and sum(shares) <= 0.4):
        raise InputError("The shares of premature beats must be 0 or more, and at most 0.4 together.")


def _beats(
    seconds: float, rr: float, conditions: Conditions, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The time and symbol of each beat."""
    times, symbols = [], []
    due = rng.uniform(0.25, 0.25 + rr / 2)  # When the sinus node's next beat will arrive.
    owed = {
        "A": rng.uniform(0.9, 1),
        "V": rng.uniform(0.9, 1),
    }  # Ectopic beats come when a whole one is owed.
    shares = {"A": conditions.atrial_share, "V": conditions.ventricular_share}
    last, symbol = due, "N"
    while last < seconds - 0.1:
        times.append(last)
        symbols.append(symbol)
        for kind in owed:
            owed[kind] += shares[kind] * rng.uniform(0, 2)
        most = max(owed, key=owed.__getitem__)
        if symbol != "N":
            symbol = "N"
        elif conditions.bigeminy:
            symbol = "V"
        elif owed[most] >= 1:
            symbol = most
            owed[most] -= 1
        swing = rng.uniform(-0.4, 0.4) if conditions.fibrillation else rng.normal(0, 0.015)
        interval = rr * (1 + swing + 0.04 * np.sin(2 * np.pi * 0.25 * last))
        due += interval
        early = 0 if symbol == "N" else interval * rng.uniform(0.18, 0.38)
        last = max(due - early, last + 0.22)
        if (
            symbol == "A"
        ):  # It resets the sinus node. A ventricular beat does not, so a full pause follows it.
            due = last + 0.08 * rr
    return np.array(times), np.array(symbols, "U1")


def _waves(rr: float, conditions: Conditions, rng: np.random.Generator) -> dict[str, list[Wave]]:
    """One patient's waves, for each kind of beat."""
    size, axis, turn = rng.uniform(0.8, 1.7), rng.uniform(25, 85), rng.uniform(-10, 25)
    width = rng.uniform(0.008, 0.012) * conditions.qrs_stretch
    pace = min(rr, 1.3) ** 0.5  # QT, and PR a little, shorten as the heart speeds up.
    qt, pr = rng.uniform(0.26, 0.31) * pace + width, rng.uniform(0.13, 0.19) * pace**0.5 + width
    p_mv, t_mv = rng.uniform(0.08, 0.18) * (not conditions.fibrillation), size * rng.uniform(0.15, 0.35)
    t_mv = t_mv if conditions.t_wave_mv is None else conditions.t_wave_mv
    injury = (rng.uniform(40, 90), rng.uniform(10, 45))
    ventricles = [
        Wave(-2.4 * width, 0.7 * width, -size * rng.uniform(0.02, 0.1), (axis, -20)),
        Wave(-3.0 * width, 1.1 * width, -conditions.q_wave_mv, injury),
        Wave(0, width, size, (axis, turn)),
        Wave(2.8 * width, width, -size * rng.uniform(0.4, 0.9), (axis, rng.uniform(62, 80))),
        Wave(0.48 * qt, 0.2 * qt, conditions.st_shift_mv, injury),
        Wave(qt, rng.uniform(0.04, 0.055) * pace, t_mv, (axis + rng.uniform(-20, 20), 35)),
    ]
    focus = (rng.uniform(30, 100) + rng.choice([0, 180]), rng.uniform(30, 50) * rng.choice([-1, 1]))
    wide, large = rng.uniform(0.018, 0.028), size * rng.uniform(1.0, 1.7)
    return {
        "N": [Wave(-pr, 0.022, p_mv, (55, 20)), *ventricles],
        "A": [Wave(-0.8 * pr, 0.018, p_mv, (rng.uniform(-120, -20), 20)), *ventricles],
        "V": [
            Wave(0, wide, large, focus),
            Wave(3 * wide, wide, -0.2 * large, focus),
            Wave(qt + wide, 0.06 * pace, -0.35 * large, focus),
        ],
    }


def _direction(down: float, forwards: float) -> np.ndarray:
    a, b = np.radians([down, forwards])
    return np.array([np.cos(a) * np.cos(b), np.sin(a) * np.cos(b), np.sin(b)])


def _draw(waves: list[Wave], lags: np.ndarray) -> np.ndarray:
    """The heart's vector at each lag from the R peak, shape (3, lags)."""
    vectors = np.array([wave.size_mv * _direction(*wave.angles) for wave in waves])
    return vectors.T @ np.exp([-0.5 * ((lags - wave.centre_s) / wave.width_s) ** 2 for wave in waves])


def _artefacts(length: int, fs: float, conditions: Conditions, rng: np.random.Generator) -> np.ndarray:
    tones = [
        (0.7 * conditions.wander_mv, rng.uniform(0.15, 0.35)),
        (0.7 * conditions.wander_mv, rng.uniform(0.03, 0.12)),
        (conditions.hum_mv, conditions.hum_hz),
    ]
    phases = rng.uniform(0, 2 * np.pi, len(tones))
    added = rng.standard_normal(length, np.float32) * np.float32(conditions.noise_mv)
    for (size, hz), phase in zip(tones, phases, strict=True):
        if size:
            added += size * np.sin(np.arange(length) * (2 * np.pi * hz / fs) + phase)
    return added
