"""Simulated tachycardias, made by repeating one patient's real beat.

The databases hold sustained tachycardia from a dozen patients, but single beats from a hundred.
"""

import numpy as np

from ecgpipe.beats.windows import cut

RATE = 128
_SPAN_S = (-0.25, 0.5)
_TIMES = np.arange(_SPAN_S[0] * RATE, _SPAN_S[1] * RATE + 1) / RATE
_QRS_END_S = 0.06
_FADE_S = (0.005, 0.04)
_LEVEL_SAMPLES = 3  # The baseline at either end of a beat is the mean of this many.
_USUAL_INTERVAL_S = 0.7
_CUT_SHORT_SHARE = 0.4  # In these runs each beat ends where the next begins, and in the others they overlap.
_AFTER_P_WAVE_S = -0.08
_REFRACTORY_S = 0.28
_SINUS_PER_MINUTE = (45, 150)
_FIBRILLATION_PER_MINUTE = (50, 150)
_FLUTTER_PER_MINUTE = (230, 340)
_FLUTTER_HEIGHT = (0.1, 0.35)  # As a share of the beat's.
_TWO_TO_ONE_HEIGHT = (0.2, 0.7)  # Only tall flutter waves resemble a ventricular rhythm.
_ECTOPIC_SINUS_PER_MINUTE = (40, 110)
_ECTOPIC_SHARE = (0.1, 0.7)  # The chance that a sinus beat is followed by an ectopic one.
_ECTOPIC_AGAIN = 0.8  # The highest chance that an ectopic beat is followed by another.
_COUPLING = (0.45, 0.85)  # As a share of the sinus interval.
_PATTERNED_SHARE, _OUT_OF_STEP = 0.3, 0.25  # Every second to fourth beat is ectopic, or at times the next.
_RETURN = (1.0, 1.5)  # The interval after the last ectopic beat, likewise.
_MOST_FOCI, _MOST_DROPPED = 3, 0.25
_CONDUCTION = ((3,), (4,), (4,), (2, 4), (2, 3, 4), (2, 2, 2, 3), (4, 4, 5, 6))  # Waves for each beat.


def beat_shapes(lead: np.ndarray, fs: float, peaks: np.ndarray) -> np.ndarray:
    """A row for each beat, in the form that `simulated_run` takes."""
    return cut(lead[None], fs, peaks, _SPAN_S, len(_TIMES))[:, 0]


def _isolated(
    shape: np.ndarray, start_s: float, length_s: float, interval_s: float, rng: np.random.Generator
) -> np.ndarray:
    """The beat from `start_s` on, joined smoothly to zero. Its T wave comes sooner at a high rate."""
    hurry = (_USUAL_INTERVAL_S / interval_s) ** max(rng.uniform(-0.3, 0.6), 0)
    times = np.where(_TIMES > _QRS_END_S, _QRS_END_S + (_TIMES - _QRS_END_S) / hurry, _TIMES)
    stop_s = min(times[-1], start_s + length_s)
    grid = np.arange(start_s, stop_s, 1 / RATE)
    beat = np.interp(grid, times, shape)
    beat -= np.linspace(beat[0], beat[-1], len(beat))
    return beat * np.minimum(np.minimum(grid - start_s, stop_s - grid) / rng.uniform(*_FADE_S), 1)


def _repeated(
    beat: np.ndarray, intervals_s: np.ndarray, seconds: int, rng: np.random.Generator
) -> np.ndarray:
    """Beats are added together, so that one may fall on the T wave before it."""
    onsets = np.cumsum(intervals_s) * RATE
    impulses = np.zeros(max(int(onsets[-1]) + 2, (seconds + 1) * RATE))
    sizes, late = rng.lognormal(0, rng.uniform(0.02, 0.15), len(onsets)), onsets % 1
    np.add.at(impulses, onsets.astype(int), sizes * (1 - late))
    np.add.at(impulses, onsets.astype(int) + 1, sizes * late)
    return np.convolve(impulses, beat)[RATE : (seconds + 1) * RATE].astype(np.float32)


def simulated_run(
    shape: np.ndarray, per_minute: float, irregularity: float, seconds: int, rng: np.random.Generator
) -> np.ndarray:
    """One lead at RATE. `irregularity` is the standard deviation of the intervals, as a share of their mean."""
    interval = 60 / per_minute
    start = -min(rng.uniform(0.09, 0.2), interval / 2)
    length = interval * (1 if rng.random() < _CUT_SHORT_SHARE else rng.uniform(1.1, 2))
    beat = _isolated(shape, start, length, interval, rng)
    intervals = interval * rng.lognormal(0, irregularity, int(2 * seconds / interval))
    return _repeated(beat, intervals, seconds, rng)


def simulated_flutter(
    shape: np.ndarray, seconds: int, rng: np.random.Generator, two_to_one: bool = False
) -> np.ndarray:
    """One lead at RATE: a sawtooth in place of the P waves, of which every second to fourth wave is conducted."""
    period = 60 / rng.uniform(*_FLUTTER_PER_MINUTE)
    conduction = (2,) if two_to_one else _CONDUCTION[rng.integers(len(_CONDUCTION))]
    blocks = rng.choice(conduction, int(seconds / period))
    beat = _isolated(shape, _AFTER_P_WAVE_S, np.inf, period * blocks.mean(), rng)
    onsets = np.cumsum(blocks) * period + rng.normal(0, rng.uniform(0.002, 0.02), len(blocks))
    lead = _repeated(beat, np.diff(onsets, prepend=0), seconds, rng)
    phase = 2 * np.pi * np.arange(len(lead)) / RATE / period
    harmonics = np.arange(1, 4)[:, None]
    wave = (
        np.sin(harmonics * phase + rng.uniform(0, 2 * np.pi, (3, 1))) / harmonics ** rng.uniform(1, 2.5)
    ).sum(0)
    height = rng.uniform(*(_TWO_TO_ONE_HEIGHT if two_to_one else _FLUTTER_HEIGHT))
    return lead + (wave * np.ptp(beat) * height / np.ptp(wave)).astype(np.float32)


def simulated_fibrillation(shape: np.ndarray, seconds: int, rng: np.random.Generator) -> np.ndarray:
    """One lead at RATE: irregular beats, and a wave of drifting frequency in place of their P waves."""
    interval = 60 / rng.uniform(*_FIBRILLATION_PER_MINUTE)
    beat = _isolated(shape, _AFTER_P_WAVE_S, np.inf, interval, rng)
    intervals = interval * rng.lognormal(0, rng.uniform(0.12, 0.28), int(2 * seconds / interval))
    lead = _repeated(beat, np.maximum(intervals, _REFRACTORY_S), seconds, rng)
    hertz = np.fft.rfftfreq(len(lead), 1 / RATE)
    band = np.exp(-np.square((hertz - rng.uniform(4.5, 8)) / rng.uniform(0.5, 3)))
    wave = np.fft.irfft(band * np.exp(2j * np.pi * rng.random(len(band))))
    return lead + (wave / wave.std() * np.ptp(beat) * rng.uniform(0.003, 0.04)).astype(np.float32)


def simulated_sinus(shape: np.ndarray, seconds: int, rng: np.random.Generator) -> np.ndarray:
    """One lead at RATE: the beat with its P wave, at a rate that rises and falls with the breath."""
    interval = 60 / rng.uniform(*_SINUS_PER_MINUTE)
    beat = _isolated(shape, _SPAN_S[0], np.inf, interval, rng)
    count = int(2 * seconds / interval)
    breath = np.sin(2 * np.pi * (np.arange(count) * interval / rng.uniform(3, 9) + rng.random()))
    swing = rng.uniform(0, 0.25) * min(interval, 1) ** 2
    return _repeated(beat, interval * np.exp(swing * (breath + rng.normal(0, 0.3, count))), seconds, rng)


def _ectopic_rhythm(count: int, interval_s: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The interval before each beat, and its focus, which is 0 for the sinus node."""
    couplings = rng.uniform(*_COUPLING, rng.integers(_MOST_FOCI) + 1)
    chances = rng.uniform(*_ECTOPIC_SHARE), _ECTOPIC_AGAIN * rng.random() ** 2
    ectopic = [False]
    for draw in rng.random(count):
        ectopic.append(draw < chances[int(ectopic[-1])])
    if rng.random() < _PATTERNED_SHARE:
        every = rng.integers(2, 5)
        ectopic = np.isin(
            np.arange(count + 1), np.cumsum(every + (rng.random(count) < _OUT_OF_STEP))
        ).tolist()
    foci = np.where(ectopic[1:], rng.integers(len(couplings), size=count) + 1, 0)
    shares = np.where(foci, couplings[foci - 1], np.where(ectopic[:-1], rng.uniform(*_RETURN), 1))
    if rng.random() < _MOST_DROPPED:  # A premature P wave that is not conducted leaves a gap.
        shares[(foci == 0) & (rng.random(count) < _MOST_DROPPED)] *= rng.uniform(1.4, 2)
    jitter = rng.uniform(0.01, 0.05) * np.where(shares == 1, 1, rng.uniform(1, 2))
    return np.maximum(interval_s * shares * rng.lognormal(0, jitter), _REFRACTORY_S), foci


def simulated_ectopy(
    lead: np.ndarray, fs: float, peaks: np.ndarray, seconds: int, rng: np.random.Generator
) -> np.ndarray:
    """One lead at RATE: successive sinus beats, re-timed as frequent atrial ectopy from up to three foci.

    Each beat keeps its own noise. A focus changes the height and the sign of the P wave.
    """
    own_s = np.median(np.diff(peaks)) / fs
    interval = np.sqrt(own_s * 60 / rng.uniform(*_ECTOPIC_SINUS_PER_MINUTE))
    intervals, foci = _ectopic_rhythm(int(3 * seconds / interval), interval, rng)
    kept = np.flatnonzero(_SPAN_S[0] + own_s > _TIMES)
    beats = beat_shapes(lead, fs, np.resize(peaks, len(foci)))[:, kept]
    beats -= np.linspace(beats[:, :_LEVEL_SAMPLES].mean(1), beats[:, -_LEVEL_SAMPLES:].mean(1), len(kept)).T
    heights = np.append(1, rng.uniform(-1, 1, _MOST_FOCI))[foci, None]
    before_qrs = np.clip((_AFTER_P_WAVE_S - _TIMES[kept]) / _FADE_S[1] + 0.5, 0, 1)
    beats *= (1 + (heights - 1) * before_qrs) * np.minimum(np.minimum(kept, kept[::-1]) / _LEVEL_SAMPLES, 1)
    samples = np.rint(np.cumsum(intervals) * RATE).astype(int)[:, None] + kept
    run = np.bincount(samples.ravel(), beats.ravel(), (seconds + 1) * RATE)
    return run[RATE : (seconds + 1) * RATE].astype(np.float32)
