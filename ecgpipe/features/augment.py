"""Simulated rhythms, spliced from one patient's real beats.

A few dozen patients show few kinds of rhythm. Replaying each patient's beats as atrial fibrillation,
bigeminy or runs of ectopy teaches the rest. No reported score includes them.
A pair of numbers is a range, from which each replay draws its own value.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ecgpipe.beats.windows import TINY, cut, lanczos_matrix, median
from ecgpipe.features.dominant import CUTOFF_HZ, LENGTH, RATE, START_S, STOP_S, at, qrs_bounds
from ecgpipe.features.scripts import ATRIAL, NORMAL, VENTRICULAR, Script, write_script

_FEWEST_NORMAL = 20
_SHORTEST_SINUS_S, _SINUS_SPREAD = 0.65, (0.9, 1.3)
_BEFORE_R = 0.38  # The share of the RR interval by which a beat starts before its R peak.
_ST_START, _EARLIEST_T_END, _VENTRICULAR_START = at(0.06), at(0.3), at(-0.14)
_P_SAMPLES, _FADE_SAMPLES, _EDGE_SAMPLES = 30, 10, 4
_QT_MEMORY_BEATS, _QT_EXPONENT = 8, (0.0, 0.5)  # Bazett's formula has 0.5.

_P_GAIN, _P_SKEW, _P_SHIFT_SAMPLES = (-0.9, 1.1), (-0.4, 0.4), 8
_OWN_VENTRICULAR_SHARE = 0.6  # The other replays widen normal beats, so that every patient shows V beats.
_BLOCK_STRETCH, _VENTRICULAR_STRETCH, _BLOCK_SWITCHES = (1.1, 1.6), (1.3, 2.2), 0.06
_AXIS_TURNS_FROM, _QRS_SIZE_SPREAD = 0.9, 0.3  # The wider a complex, the further its axis may turn.
_T_PEAK, _T_SAMPLES, _T_DISCORDANCE = at(0.28), 18, (0.3, 1.3)
_F_WAVE_SIZE, _F_WAVE_HZ, _F_WAVE_WIDTH_HZ = (0.03, 0.35), (4.0, 8.0), (0.3, 2.5)


@dataclass(frozen=True)
class Replay:
    signal: np.ndarray
    """(leads, samples) at RATE"""
    peaks: np.ndarray
    kinds: np.ndarray


def _isolate(windows: np.ndarray, first: int, last: int) -> np.ndarray:
    """Zero outside the columns `first` to `last`, and joined smoothly to zero at both."""
    part, width = windows[..., first:last], last - first
    edges = part[..., :_EDGE_SAMPLES], part[..., -_EDGE_SAMPLES:]
    head, tail = (edge.mean(axis=-1, keepdims=True) for edge in edges)
    ramp = np.linspace(0, 1, width)
    fade = np.minimum(np.minimum(ramp, 1 - ramp) * width / min(_FADE_SAMPLES, width / 4), 1)
    isolated = np.zeros_like(windows)
    isolated[..., first:last] = (part - head - (tail - head) * ramp) * fade
    return isolated


def _quadrature(wave: np.ndarray) -> np.ndarray:
    """The wave's slope at the wave's own size. Mixing the two changes its form as another axis would."""
    slope = np.gradient(wave, axis=-1)
    return slope * np.linalg.norm(wave) / (np.linalg.norm(slope) + TINY)


def _ectopic_p(p_wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A P wave from another focus: other in size, sign, form and distance from the QRS complex."""
    gain, skew = (rng.uniform(*limits, (len(p_wave), 1)) for limits in (_P_GAIN, _P_SKEW))
    shift = rng.integers(-_P_SHIFT_SAMPLES, _P_SHIFT_SAMPLES + 1)
    return np.roll(gain * p_wave + skew * _quadrature(p_wave), shift, axis=-1)


def _widened(beats: np.ndarray, onset: int, stretch: float, rng: np.random.Generator) -> np.ndarray:
    """The same beats conducted another way: a slower QRS complex of another form, and a T wave against it."""
    columns = np.arange(LENGTH)
    width = 2 * max(at(0) - onset, _EDGE_SAMPLES) + _EDGE_SAMPLES
    end = min(round(onset + width * stretch), _EARLIEST_T_END)
    source = np.interp(columns, [0, onset, end, LENGTH - 1], [0, onset, onset + width, LENGTH - 1])
    slow = beats @ lanczos_matrix(source, LENGTH, 1 / stretch**2)
    qrs = _isolate(median(slow), onset, end)
    angle = rng.uniform(-np.pi, np.pi, (len(qrs), 1)) * min(1, stretch - _AXIS_TURNS_FROM)
    turned = np.cos(angle) * qrs + np.sin(angle) * _quadrature(qrs)
    change = rng.lognormal(0, _QRS_SIZE_SPREAD) * turned - qrs
    bump = np.exp(-np.square((columns - _T_PEAK) / _T_SAMPLES))
    t_wave = -rng.uniform(*_T_DISCORDANCE) * change.sum(axis=-1, keepdims=True) * bump / bump.sum()
    return np.roll(slow + change + t_wave, -round((at(0) - onset) * (stretch - 1)), axis=-1)


def _with_qt_for(beats: np.ndarray, relative_rr: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """T waves move closer to the QRS complex where the rate has been faster than the patient's own."""
    padded = np.pad(relative_rr, (_QT_MEMORY_BEATS - 1, 0), "edge")
    recent = np.convolve(padded, np.full(_QT_MEMORY_BEATS, 1 / _QT_MEMORY_BEATS), "valid")
    shortening = np.minimum(recent, 1)[:, None] ** rng.uniform(*_QT_EXPONENT)
    columns = np.arange(LENGTH)
    source = np.minimum(columns, _ST_START) + np.maximum(columns - _ST_START, 0) / shortening
    return np.take_along_axis(beats, np.rint(source).astype(int).clip(0, LENGTH - 1)[:, None], axis=2)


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
    signal = np.zeros((beats.shape[1], starts[-1] + LENGTH), np.float32)
    for start, beat in zip(starts, beats, strict=True):
        signal[:, start : start + LENGTH] += beat
    if script.fibrillating.any():
        size = np.ptp(p_wave, axis=1, keepdims=True) * rng.uniform(*_F_WAVE_SIZE)
        waves = _band_noise(signal.shape, rng.uniform(*_F_WAVE_HZ), rng.uniform(*_F_WAVE_WIDTH_HZ), rng)
        signal += size * np.interp(np.arange(signal.shape[1]), starts, script.fibrillating) * waves
    return Replay(signal, starts + at(0), script.kinds)


def _replay(
    rhythm: str, count: int, normal: np.ndarray, rr: float, ventricular: np.ndarray, rng: np.random.Generator
) -> Replay:
    onset = qrs_bounds(median(normal - normal[..., at(0), None]))[0]
    first = max(0, min(at(-_BEFORE_R * rr), onset - _P_SAMPLES))
    last = min(LENGTH, max(at((1 - _BEFORE_R) * rr), _EARLIEST_T_END))
    beats = _isolate(normal, first, last)[np.arange(count) % len(normal)]
    p_wave = _isolate(median(beats), first, onset)

    script = write_script(rhythm, max(rr, _SHORTEST_SINUS_S) * rng.uniform(*_SINUS_SPREAD), count, rng)
    beats = _with_qt_for(beats, script.gaps / rr, rng)
    beats[script.kinds == ATRIAL] += _ectopic_p(p_wave, rng) - p_wave
    beats[script.fibrillating] -= p_wave
    if rhythm == "bundle_branch_block":
        blocked = np.cumsum(rng.random(count) < _BLOCK_SWITCHES) % 2 == 1
        beats[blocked] = _widened(beats, onset, rng.uniform(*_BLOCK_STRETCH), rng)[blocked]
    wide = script.kinds == VENTRICULAR
    if len(ventricular) and rng.random() < _OWN_VENTRICULAR_SHARE:
        beats[wide] = _isolate(rng.choice(ventricular, wide.sum()), _VENTRICULAR_START, LENGTH)
    elif wide.any():
        without_p = _isolate(beats[wide], onset - _EDGE_SAMPLES, LENGTH)
        beats[wide] = _widened(without_p, onset, rng.uniform(*_VENTRICULAR_STRETCH), rng)
    return _splice(beats, script, p_wave, rng)


def replays(
    signal: np.ndarray,
    fs: float,
    peaks: np.ndarray,
    kinds: np.ndarray,
    wanted: Iterable[tuple[str, int]],
    rng: np.random.Generator,
) -> Iterator[Replay]:
    """A recording for each rhythm and number of beats that is wanted.

    `kinds` gives NORMAL, ATRIAL, VENTRICULAR or anything else for each peak. There are no recordings if too
    few normal beats stand among normal neighbours.
    """
    alone = np.flatnonzero((kinds[:-2] == NORMAL) & (kinds[2:] == NORMAL)) + 1
    sinus, ectopic = (alone[kinds[alone] == kind] for kind in (NORMAL, VENTRICULAR))
    if len(sinus) < _FEWEST_NORMAL:
        return
    ventricular = cut(signal, fs, peaks[ectopic], (START_S, STOP_S), LENGTH, CUTOFF_HZ)
    for rhythm, count in wanted:
        chosen = sinus[rng.integers(max(1, len(sinus) - count)) :][:count]
        rr = float(np.median(peaks[chosen] - peaks[chosen - 1])) / fs
        normal = cut(signal, fs, peaks[chosen], (START_S, STOP_S), LENGTH, CUTOFF_HZ)
        yield _replay(rhythm, count, normal, rr, ventricular, rng)
