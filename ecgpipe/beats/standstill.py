"""Drop the P waves and the noise that are taken for beats while the ventricles stand still.

The thresholds follow the signal, so after some seconds with no QRS complex they sink to whatever is left.
Beats can shrink too, as when the patient turns over. The difference is that shrunken beats are new, whereas
P waves and noise were there all along, at the same size, between the beats before the standstill.
"""

import numpy as np

from ecgpipe.beats.sliding import running_median, sliding_rows
from ecgpipe.beats.windows import cut, detrended, energy, median
from ecgpipe.jit import kernel

# A standstill is suspected where all detections are weak for a while, compared with the beats next to them.
STRONG_BEATS = 5
BURST_BEATS = 15
WEAK = 0.4
SHORTEST_S = 2.5
WEAK_DETECTIONS = 9  # At most this many are examined.
SPREAD = 2.2  # The standstill's other detections may be this many times stronger than those examined.
STRONGEST = 0.6  # None of them has more than this share of the beats' strength.

# Waves are compared in short windows, with most muscle noise filtered out.
WINDOW_HZ, CUTOFF_HZ = 100, 30.0
BEAT_REACH = 45  # This and the next three count values at WINDOW_HZ.
WAVE_REACH = 8
CLEARANCE = 3  # This much is left between a wave's window and the peak of the QRS that follows it.
SLOPE_STRIDE = 3
_WAVE = slice(BEAT_REACH - WAVE_REACH, BEAT_REACH + WAVE_REACH + 1)
_AFTER = slice(_WAVE.stop + 1, None)
# Each row is one place that a wave's window can have before the QRS.
_BEFORE = sliding_rows(np.arange(BEAT_REACH - CLEARANCE + 1), 2 * WAVE_REACH + 1)
_P_TO_T = slice(BEAT_REACH // 2, None)

STRONG_LIKENESS = 0.8  # Strong detections that are less alike than this are noise, and prove nothing.
SHRUNKEN_LIKENESS = 0.92
WAVE_LIKENESS = 0.75  # Weak detections that are less alike than this are noise.
FAINT_HEIGHT, NOISE_HEIGHT = 0.08, 0.1  # These are shares of the strong beats' height.
NOISE_ENERGY = 4.0  # This is a multiple of the energy in the quiet windows before the strong beats.
QUIET_QUANTILE = 0.25

# These are shares of the weak wave's own energy.
P_WAVE_SLOPE = 0.55
P_WAVE_MISMATCH = 0.15
LONE_P_WAVE_MISMATCH = 0.35  # A wave that no T wave follows need not match so well.
FAINT_P_WAVE_MISMATCH = 0.7  # Nor need one that is nearly lost in the noise.
T_WAVE_ENERGY = 0.15


def without_p_waves(lead: np.ndarray, fs: float, peaks: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """The peaks less those of any standstill. One is recognised from its start or from its end."""
    if len(peaks) <= STRONG_BEATS:
        return peaks
    usual = running_median(strength, STRONG_BEATS)
    kept = np.ones(len(peaks), bool)
    for first, way in _sudden_drops(peaks, strength, usual, SHORTEST_S * fs):
        if kept[first]:
            ahead = slice(first, None, way)
            strong = np.sort(first - way * np.arange(1, STRONG_BEATS + 1))
            level = usual[strong[STRONG_BEATS // 2]]
            weak = np.logical_and.accumulate(strength[ahead][:WEAK_DETECTIONS] < WEAK * level).sum()
            if _were_there_before(lead, fs, np.sort(peaks[ahead][:weak]), peaks[strong]):
                limit = min(SPREAD * np.median(strength[ahead][:weak]), STRONGEST * level)
                _drop_until_beats_resume(strength, first, way, limit, kept)
    return peaks[kept]


@kernel
def _sudden_drops(peaks: np.ndarray, strength: np.ndarray, usual: np.ndarray, shortest: float) -> np.ndarray:
    """Rows of the first weak detection after strong ones, and the way in which to go on: 1 or -1."""
    drops, count = np.empty((2 * len(peaks), 2), np.int64), 0
    for way in (1, -1):
        for first in range(STRONG_BEATS * (way > 0), len(peaks) - STRONG_BEATS * (way < 0)):
            weak = WEAK * usual[first - way * (STRONG_BEATS // 2 + 1)]
            if strength[first] >= weak or strength[first - way] < weak:
                continue
            earlier = usual[min(max(first - way * BURST_BEATS, 0), len(peaks) - 1)]
            if earlier < weak:  # The strong detections are a burst of noise, and the beats go on as before.
                continue
            at, long = first, False
            while not long and 0 <= at < len(peaks) and strength[at] < weak:
                at += way
                long = abs(peaks[min(max(at, 0), len(peaks) - 1)] - peaks[first - way]) >= shortest
            if long:
                drops[count, 0], drops[count, 1] = first, way
                count += 1
    return drops[:count]


@kernel
def _drop_until_beats_resume(strength: np.ndarray, at: int, way: int, limit: float, kept: np.ndarray) -> None:
    """A few escape beats do not end a standstill."""
    in_a_row = 0
    while 0 <= at < len(strength) and in_a_row < STRONG_BEATS:
        in_a_row = in_a_row + 1 if strength[at] > limit else 0
        kept[at] &= in_a_row > 0
        at += way


def _windows(lead: np.ndarray, fs: float, peaks: np.ndarray) -> np.ndarray:
    reach_s = BEAT_REACH / WINDOW_HZ
    return cut(lead[None], fs, peaks, (-reach_s, reach_s), 2 * BEAT_REACH + 1, CUTOFF_HZ)[:, 0].astype(float)


def _likeness(waves: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (waves * others).sum(axis=-1) / np.sqrt(energy(waves) * energy(others))


def _mutual_likeness(waves: np.ndarray) -> float:
    """The median correlation between one wave and another."""
    if len(waves) < 2:
        return 1.0
    unit = waves / np.sqrt(energy(waves))[:, None]
    order = np.arange(len(waves))
    return float(median((unit @ unit.T)[order[:, None] < order]))


@np.errstate(all="ignore")  # Absurd values overflow, and then nothing is dropped.
def _were_there_before(lead: np.ndarray, fs: float, weak: np.ndarray, strong: np.ndarray) -> bool:
    """Whether the weak detections are P waves or noise, such as also precede the strong beats."""
    windows = _windows(lead, fs, np.concatenate([strong, weak]))
    middles = detrended(windows[:, _WAVE])
    beats, suspects = windows[: len(strong)], windows[len(strong) :]
    complexes, waves = middles[: len(strong)], middles[len(strong) :]
    if _mutual_likeness(complexes) < STRONG_LIKENESS:
        return False
    before = detrended(beats[:, _BEFORE])
    if _mutual_likeness(waves) < WAVE_LIKENESS:
        background = NOISE_ENERGY * np.quantile(energy(before), QUIET_QUANTILE)
        return bool(median(energy(waves)) < min(background, NOISE_HEIGHT**2 * median(energy(complexes))))
    return _is_p_wave(median(suspects), median(beats), before)


def _is_p_wave(suspect: np.ndarray, beat: np.ndarray, before: np.ndarray) -> bool:
    """A P wave is blunt, is no small copy of the beat, and is found before two of the strong beats."""
    wave = detrended(suspect[_WAVE])
    size = energy(wave)
    slopes = [(each[SLOPE_STRIDE:] - each[:-SLOPE_STRIDE])[_P_TO_T] for each in (suspect, beat)]
    if _likeness(*slopes) > SHRUNKEN_LIKENESS:
        return False
    mismatch = np.sort(energy(before - wave).min(axis=1))[1] / size
    alone = energy(detrended(suspect[_AFTER])) < T_WAVE_ENERGY * size
    if size < FAINT_HEIGHT**2 * energy(detrended(beat[_WAVE])):
        return bool(mismatch < FAINT_P_WAVE_MISMATCH)
    blunt = energy(np.diff(wave)) < P_WAVE_SLOPE * size
    return bool(blunt and mismatch < (LONE_P_WAVE_MISMATCH if alone else P_WAVE_MISMATCH))
