"""Simulated rhythms, spliced from one patient's real beats.

A few dozen patients show few kinds of rhythm. Replaying each patient's beats as atrial fibrillation,
bigeminy or runs of ectopy teaches the rest. Only training uses them; nothing is scored on them.
"""

from dataclasses import dataclass

import numpy as np

from ecgpipe.beats.dominant import CUTOFF_HZ, RATE, START_S, STOP_S, at, qrs_bounds
from ecgpipe.beats.windows import cut, median

NORMAL, ATRIAL, VENTRICULAR = range(3)
RHYTHMS = (
    "sinus",
    "atrial_ectopy",
    "atrial_runs",
    "mostly_atrial",
    "fibrillation",
    "fibrillation",
    "ventricular_ectopy",
    "block",
)
BEATS = 120
_FEWEST_NORMAL = 30
_FADE = 10


@dataclass(frozen=True)
class Replay:
    signal: np.ndarray
    """(leads, samples) at RATE"""
    peaks: np.ndarray
    kinds: np.ndarray


def _script(rhythm: str, rr: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The kind of each beat, and the seconds since the beat before it."""
    beat = np.arange(BEATS)
    breathing = rng.uniform(0, 0.1 if rhythm == "sinus" else 0.04) * np.sin(beat * rng.uniform(0.6, 1.8))
    drift = np.cumsum(rng.normal(0, 0.006, BEATS)) + rng.normal(0, rng.uniform(0.005, 0.03), BEATS)
    kinds = np.full(BEATS, NORMAL)
    if rhythm == "fibrillation":
        gaps = np.maximum(rr * rng.uniform(0.7, 1.1) * rng.lognormal(0, rng.uniform(0.12, 0.3), BEATS), 0.33)
        ectopic = rng.random(BEATS) < rng.uniform(0, 0.15)
        kinds[ectopic] = VENTRICULAR
        gaps[ectopic] = np.minimum(gaps[ectopic], rng.uniform(0.42, 0.65))
        return kinds, gaps
    if rhythm == "mostly_atrial":
        rr *= rng.uniform(1.1, 2.4)
    gaps = rr * np.exp(breathing + drift)
    if rhythm == "block":
        # Stretches in which the rate halves, and single dropped beats. No beat is ectopic.
        halved = np.cumsum(rng.random(BEATS) < 0.05) % 2 == 1
        gaps[halved | (rng.random(BEATS) < 0.02)] *= rng.uniform(1.7, 2)
    if rhythm in ("sinus", "block"):
        return kinds, gaps

    kind = VENTRICULAR if rhythm == "ventricular_ectopy" else ATRIAL
    between, run = {
        "atrial_ectopy": (rng.choice([1, 2, 6, 12]), 1),
        "atrial_runs": (rng.uniform(8, 25), rng.uniform(2, 14)),
        "mostly_atrial": (rng.uniform(1, 2), rng.uniform(2, 7)),
        "ventricular_ectopy": (rng.choice([1, 1, 2, 6]), rng.choice([1, 1, 1.5, 4])),
    }[rhythm]
    share = rng.uniform(0.35, 0.7) if rhythm == "mostly_atrial" else rng.uniform(0.55, 0.85)
    coupling = max(share * rr, 0.36)
    start = int(rng.integers(1, 4))
    while start < BEATS:
        stop = start + int(rng.geometric(1 / run))
        kinds[start:stop] = kind
        gaps[start:stop] = coupling * rng.lognormal(0, 0.04, len(gaps[start:stop]))
        # An atrial beat resets the sinus node; after a ventricular one the pause makes up the time.
        gaps[stop : stop + 1] *= rng.uniform(0.95, 1.25) if kind == ATRIAL else 2 - coupling / rr
        start = stop + (int(between) if between <= 2 and run == 1 else int(rng.geometric(1 / between)))
    return kinds, gaps


def _isolate(windows: np.ndarray, first: int, last: int) -> np.ndarray:
    """Zero outside the columns `first` to `last`, and joined smoothly to zero at both."""
    part = windows[..., first:last]
    head, tail = (edge.mean(axis=-1, keepdims=True) for edge in (part[..., :4], part[..., -4:]))
    ramp = np.linspace(0, 1, last - first)
    fade = np.minimum(np.minimum(ramp, 1 - ramp) * (last - first) / min(_FADE, (last - first) / 4), 1)
    isolated = np.zeros_like(windows)
    isolated[..., first:last] = (part - head - (tail - head) * ramp) * fade
    return isolated


def _ectopic_p(p_wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A P wave from another focus: other in size, sign, form and distance from the QRS complex."""
    slope = np.gradient(p_wave, axis=-1)
    slope *= np.linalg.norm(p_wave) / (np.linalg.norm(slope) + 1e-12)
    gains = rng.uniform(-0.9, 1.1, (len(p_wave), 1)), rng.uniform(-0.4, 0.4, (len(p_wave), 1))
    return np.roll(gains[0] * p_wave + gains[1] * slope, rng.integers(-8, 9), axis=-1)


def _fibrillation_waves(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    frequency = np.fft.rfftfreq(shape[1], 1 / RATE)
    band = np.exp(-np.square((frequency - rng.uniform(4.5, 8)) / rng.uniform(0.6, 2.5)))
    waves = np.fft.irfft(np.fft.rfft(rng.standard_normal(shape)) * band, shape[1])
    return waves / waves.std()


def replays(
    signal: np.ndarray, fs: float, peaks: np.ndarray, kinds: np.ndarray, count: int, rng: np.random.Generator
) -> list[Replay]:
    """`count` short recordings, or none if too few normal beats stand among normal neighbours.

    `kinds` gives NORMAL, ATRIAL, VENTRICULAR or anything else for each peak.
    """
    normal = kinds == NORMAL
    calm = np.flatnonzero(normal[:-2] & normal[1:-1] & normal[2:]) + 1
    ventricular = np.flatnonzero(normal[:-2] & (kinds[1:-1] == VENTRICULAR) & normal[2:]) + 1
    if len(calm) < _FEWEST_NORMAL:
        return []
    length = at(STOP_S) + 1
    made = []
    for index in range(count):
        rhythm = RHYTHMS[index % len(RHYTHMS)]
        start = rng.integers(max(1, len(calm) - BEATS))
        chosen = calm[start : start + BEATS]
        rr = float(np.median(peaks[chosen] - peaks[chosen - 1])) / fs
        pool = cut(signal, fs, peaks[chosen], (START_S, STOP_S), length, CUTOFF_HZ)
        onset = qrs_bounds(median(pool - pool[..., at(0), None]))[0]
        first = max(0, min(at(-0.38 * rr), onset - 30))
        pool = _isolate(pool, first, min(length, at(max(0.62 * rr, 0.3))))
        p_wave = _isolate(median(pool), first, onset)

        script, gaps = _script(rhythm, max(rr, 0.65) * rng.uniform(0.9, 1.3), rng)
        beats = pool[np.arange(BEATS) % len(pool)]
        beats[script == ATRIAL] += _ectopic_p(p_wave, rng) - p_wave
        if rhythm == "fibrillation":
            beats -= p_wave
        wanted = script == VENTRICULAR
        if len(ventricular) and wanted.any():
            picks = np.sort(rng.choice(ventricular, wanted.sum()))
            wide = cut(signal, fs, peaks[picks], (START_S, STOP_S), length, CUTOFF_HZ)
            beats[wanted] = _isolate(wide, at(-0.14), length)
        else:
            beats, script, gaps = beats[~wanted], script[~wanted], gaps[~wanted]

        starts = np.round(np.cumsum(gaps) * RATE).astype(np.int64)
        spliced = np.zeros((len(signal), starts[-1] + length), np.float32)
        for begin, beat in zip(starts, beats, strict=True):
            spliced[:, begin : begin + length] += beat
        if rhythm == "fibrillation":
            size = np.ptp(p_wave, axis=1, keepdims=True) * rng.uniform(0.03, 0.3)
            spliced += size * _fibrillation_waves(spliced.shape, rng)
        made.append(Replay(spliced, starts + at(0), script))
    return made
