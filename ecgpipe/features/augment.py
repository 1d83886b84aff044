"""Simulated rhythms, spliced from one patient's real beats.

A few dozen patients show few kinds of rhythm. Replaying each patient's beats as atrial fibrillation,
bigeminy or runs of ectopy teaches the rest. No reported score includes them.
"""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from ecgpipe.beats.windows import cut, lanczos_matrix, median
from ecgpipe.features.dominant import CUTOFF_HZ, RATE, START_S, STOP_S, at, qrs_bounds
from ecgpipe.features.scripts import ATRIAL, BEATS, NORMAL, RHYTHMS, VENTRICULAR, Script, write_script

_FEWEST_NORMAL = 30
_FADE = 10
_LENGTH = at(STOP_S) + 1
_NOISY_SHARE = 0.4
_OWN_VENTRICULAR_SHARE = 0.6  # The other replays widen normal beats, so that every patient shows V beats.


@dataclass(frozen=True)
class Replay:
    signal: np.ndarray
    """(leads, samples) at RATE"""
    peaks: np.ndarray
    kinds: np.ndarray


def _isolate(windows: np.ndarray, first: int, last: int) -> np.ndarray:
    """Zero outside the columns `first` to `last`, and joined smoothly to zero at both."""
    part = windows[..., first:last]
    head, tail = (edge.mean(axis=-1, keepdims=True) for edge in (part[..., :4], part[..., -4:]))
    ramp = np.linspace(0, 1, last - first)
    fade = np.minimum(np.minimum(ramp, 1 - ramp) * (last - first) / min(_FADE, (last - first) / 4), 1)
    isolated = np.zeros_like(windows)
    isolated[..., first:last] = (part - head - (tail - head) * ramp) * fade
    return isolated


def _quadrature(wave: np.ndarray) -> np.ndarray:
    """The wave's slope at the wave's own size. Mixing the two changes its form as another axis would."""
    slope = np.gradient(wave, axis=-1)
    return slope * np.linalg.norm(wave) / (np.linalg.norm(slope) + 1e-12)


def _ectopic_p(p_wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A P wave from another focus: other in size, sign, form and distance from the QRS complex."""
    gain, skew = rng.uniform(-0.9, 1.1, (len(p_wave), 1)), rng.uniform(-0.4, 0.4, (len(p_wave), 1))
    return np.roll(gain * p_wave + skew * _quadrature(p_wave), rng.integers(-8, 9), axis=-1)


def _widened(beats: np.ndarray, onset: int, stretch: float, rng: np.random.Generator) -> np.ndarray:
    """The same beats conducted another way: a slower QRS complex of another form, and a T wave against it."""
    columns = np.arange(_LENGTH)
    width = 2 * max(at(0) - onset, 4) + 4
    end = min(round(onset + width * stretch), at(0.3))
    source = np.interp(columns, [0, onset, end, _LENGTH - 1], [0, onset, onset + width, _LENGTH - 1])
    slow = beats @ lanczos_matrix(source, _LENGTH, 1 / stretch**2)
    qrs = _isolate(median(slow), onset, end)
    angle = rng.uniform(-np.pi, np.pi, (len(qrs), 1)) * min(1, stretch - 0.9)
    change = rng.lognormal(0, 0.3) * (np.cos(angle) * qrs + np.sin(angle) * _quadrature(qrs)) - qrs
    bump = np.exp(-np.square((columns - at(0.28)) / 18))
    t_wave = -rng.uniform(0.3, 1.3) * change.sum(axis=-1, keepdims=True) * bump / bump.sum()
    return np.roll(slow + change + t_wave, -round((at(0) - onset) * (stretch - 1)), axis=-1)


def _band_noise(
    shape: tuple[int, ...], centre_hz: float, width_hz: float, rng: np.random.Generator
) -> np.ndarray:
    size = 1 << shape[1].bit_length()
    band = np.exp(-np.square((np.fft.rfftfreq(size, 1 / RATE) - centre_hz) / width_hz))
    waves = np.fft.irfft(band * np.exp(2j * np.pi * rng.random((shape[0], len(band)))))[:, : shape[1]]
    return waves / waves.std()


def _splice(beats: np.ndarray, script: Script, p_wave: np.ndarray, rng: np.random.Generator) -> Replay:
    """Beats are added together, so that an early one falls on the T wave before it."""
    starts = np.round(np.cumsum(script.gaps) * RATE).astype(np.int64)
    signal = np.zeros((beats.shape[1], starts[-1] + _LENGTH), np.float32)
    for start, beat in zip(starts, beats, strict=True):
        signal[:, start : start + _LENGTH] += beat
    if script.fibrillating.any():
        size = np.ptp(p_wave, axis=1, keepdims=True) * rng.uniform(0.03, 0.35)
        during = np.interp(np.arange(signal.shape[1]), starts, script.fibrillating)
        signal += size * during * _band_noise(signal.shape, rng.uniform(4, 8), rng.uniform(0.3, 2.5), rng)
    if rng.random() < _NOISY_SHARE:
        size = np.ptp(median(beats), axis=1, keepdims=True) * rng.uniform(0.005, 0.07)
        bursts = np.exp(0.8 * _band_noise(signal.shape, 0, 0.3, rng) - 0.5)
        signal += size * bursts * _band_noise(signal.shape, 0, rng.uniform(2, 20), rng)
        signal *= np.exp(rng.uniform(0, 0.25) * _band_noise(signal.shape, 0.25, 0.3, rng))  # Breathing.
    return Replay(signal, starts + at(0), script.kinds)


def _replay(
    rhythm: str, normal: np.ndarray, rr: float, ventricular: np.ndarray, rng: np.random.Generator
) -> Replay:
    onset = qrs_bounds(median(normal - normal[..., at(0), None]))[0]
    first = max(0, min(at(-0.38 * rr), onset - 30))
    beats = _isolate(normal, first, min(_LENGTH, at(max(0.62 * rr, 0.3))))[np.arange(BEATS) % len(normal)]
    p_wave = _isolate(median(beats), first, onset)

    script = write_script(rhythm, max(rr, 0.65) * rng.uniform(0.9, 1.3), rng)
    beats[script.kinds == ATRIAL] += _ectopic_p(p_wave, rng) - p_wave
    beats[script.fibrillating] -= p_wave
    if rhythm == "sinus" and rng.random() < 0.5:  # A bundle branch block that comes and goes.
        blocked = np.cumsum(rng.random(BEATS) < 0.06) % 2 == 1
        beats[blocked] = _widened(beats, onset, rng.uniform(1.1, 1.6), rng)[blocked]
    wide = script.kinds == VENTRICULAR
    if len(ventricular) and rng.random() < _OWN_VENTRICULAR_SHARE:
        beats[wide] = _isolate(rng.choice(ventricular, wide.sum()), at(-0.14), _LENGTH)
    elif wide.any():
        beats[wide] = _widened(_isolate(beats[wide], onset - 4, _LENGTH), onset, rng.uniform(1.3, 2.2), rng)
    return _splice(beats, script, p_wave, rng)


def replays(
    signal: np.ndarray, fs: float, peaks: np.ndarray, kinds: np.ndarray, count: int, rng: np.random.Generator
) -> list[Replay]:
    """`count` short recordings, or none if too few normal beats stand among normal neighbours.

    `kinds` gives NORMAL, ATRIAL, VENTRICULAR or anything else for each peak.
    """
    alone = np.flatnonzero((kinds[:-2] == NORMAL) & (kinds[2:] == NORMAL)) + 1
    calm, ectopic = (alone[kinds[alone] == kind] for kind in (NORMAL, VENTRICULAR))
    if len(calm) < _FEWEST_NORMAL:
        return []
    ventricular = cut(signal, fs, peaks[ectopic], (START_S, STOP_S), _LENGTH, CUTOFF_HZ)
    made = []
    for rhythm in islice(cycle(RHYTHMS), count):
        chosen = calm[rng.integers(max(1, len(calm) - BEATS)) :][:BEATS]
        rr = float(np.median(peaks[chosen] - peaks[chosen - 1])) / fs
        normal = cut(signal, fs, peaks[chosen], (START_S, STOP_S), _LENGTH, CUTOFF_HZ)
        made.append(_replay(rhythm, normal, rr, ventricular, rng))
    return made
