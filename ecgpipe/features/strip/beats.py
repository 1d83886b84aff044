"""Line up the beats of each strip with its dominant beat, and scale them by that beat's size.

Strips with equally many beats are measured together, so arrays begin with the axes (strips, beats).
A value of a whole strip has the shape (strips, 1).
"""

from dataclasses import dataclass

import numpy as np

from ecgpipe.beats.sliding import sliding_rows
from ecgpipe.beats.windows import TINY, cut, detrended, energy
from ecgpipe.features.strip.masked import median, or_else, quantiles

QRS_RATE, QRS_START_S = 250, -0.12
WAVE_RATE, WAVE_REACH_S = 100, 0.42
_CUTOFF_HZ = 35.0  # A recording at 100 Hz holds this band in full, so the rate leaves no mark.
_QRS_SAMPLES = 71
CORE = slice(10, 56, 2)  # From 80 ms before the R peak to 100 ms after it.
_REACH = 10  # The samples by which a beat may shift.
_SAME_SHAPE = 0.1  # A loss of cosine at which two beats count as a third alike.
_ALIGNABLE, _ALIKE = 0.7, 0.85  # Cosines with the dominant beat.
_DISTANCE_FLOOR = 0.005
_DOMINANT_DISTANCE, _DOMINANT_MARGIN = np.log(0.2), 1.2


@dataclass(frozen=True)
class StripBeats:
    times: np.ndarray
    """Seconds, finer than a sample."""
    readable: np.ndarray
    dominant: np.ndarray
    """Whether the beat is readable and has the dominant shape."""
    cores: np.ndarray
    """The CORE of each QRS complex, detrended."""
    distance: np.ndarray
    """The logarithm of how unlike the dominant beat's core each is."""
    usual_qrs: np.ndarray
    """The dominant complex: (strips, 1, samples at QRS_RATE)."""
    waves: np.ndarray
    """Each whole beat at WAVE_RATE, centred on its R peak."""
    usual_wave: np.ndarray


def wave_column(seconds: float) -> int:
    """The column of `waves` that lies `seconds` after the R peak."""
    return round((seconds + WAVE_REACH_S) * WAVE_RATE)


def normalised(shapes: np.ndarray) -> np.ndarray:
    return shapes / np.sqrt(energy(shapes))[..., None]


def products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Within each strip, the dot product of every shape of `a` with every shape of `b`."""
    return a @ b.transpose(0, 2, 1)


def average(shapes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights / (weights.sum(axis=1, keepdims=True) + TINY))[:, None] @ shapes


def calm_weights(shapes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """1 for the chosen beats, and less for those that noise has made larger than usual."""
    power = energy(shapes)
    return chosen * np.minimum(median(power, chosen) / power, 1)


def _advanced(shapes: np.ndarray, fraction: np.ndarray) -> np.ndarray:
    """Each shape as if it had been read a fraction of a sample later. Its two ends stay."""
    step = fraction[..., None].astype(np.float32) / 2
    moved = shapes.copy()
    moved[..., 1:-1] += step * (shapes[..., 2:] - shapes[..., :-2])
    return moved


def _commonest(cores: np.ndarray, readable: np.ndarray) -> np.ndarray:
    """The shape that most beats share. Sharp beats count for more, since ventricular beats are blunt."""
    shapes, size = normalised(cores), np.log(energy(cores))
    sharpness = energy(np.diff(shapes))
    votes = readable * np.minimum(sharpness / quantiles(sharpness, readable, 0.8)[0], 1)
    alike = np.exp((products(shapes, shapes) - 1) / _SAME_SHAPE - np.abs(size[..., None] - size[:, None]))
    seed = (products(alike, votes[:, None])[..., 0] * readable).argmax(axis=1)
    return normalised(average(shapes, alike[np.arange(len(seed)), seed] * readable))


def _aligned(
    lead: np.ndarray, fs: float, peaks: np.ndarray, readable: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each QRS complex where it best fits the commonest shape, its time there, and its cosine with that shape."""
    length = _QRS_SAMPLES + 2 * _REACH
    start_s = QRS_START_S - _REACH / QRS_RATE
    span_s = (start_s, start_s + (length - 1) / QRS_RATE)
    wide = cut(lead, fs, peaks.ravel(), span_s, length, _CUTOFF_HZ).reshape(*peaks.shape, length)
    shifts = sliding_rows(wide, _QRS_SAMPLES)
    shape = _commonest(detrended(shifts[:, :, _REACH, CORE]), readable)

    tried = np.arange(2 * _REACH + 1)[:, None]
    probes = np.zeros((len(peaks), len(tried), length), np.float32)
    probes[:, tried, tried + np.arange(_QRS_SAMPLES)[CORE]] = shape
    fits = products(wide, probes)
    each = np.arange(len(peaks))[:, None], np.arange(peaks.shape[1])
    best = fits[..., 1:-1].argmax(axis=2) + 1
    # The top of a parabola through three fits times the beat more finely than any recorder's samples.
    left, top, right = (fits[(*each, best + step)] for step in (-1, 0, 1))
    fraction = np.clip((right - left) / 2 / np.maximum(2 * top - left - right, TINY), -0.5, 0.5)
    qrs = _advanced(shifts[(*each, best)], fraction)
    match = top / np.sqrt(energy(detrended(qrs[..., CORE])))
    return qrs, peaks / fs + np.where(match > _ALIGNABLE, (best - _REACH + fraction) / QRS_RATE, 0), match


def measure_beats(lead: np.ndarray, fs: float, peaks: np.ndarray, readable: np.ndarray) -> StripBeats:
    """`lead` has the shape (1, samples). A strip with no readable beat is measured on all its beats."""
    readable = or_else(readable, np.ones_like(readable))
    qrs, times, match = _aligned(lead, fs, peaks, readable)
    alike = readable & (match >= np.minimum(_ALIKE, quantiles(match, readable, 0.7)[0]))
    cores = detrended(qrs[..., CORE])
    size = np.sqrt(median(energy(cores), alike))[..., None]
    qrs, cores = qrs / size, cores / size
    usual_qrs = average(qrs, np.square(calm_weights(detrended(qrs), alike)))
    usual = detrended(usual_qrs[..., CORE])
    distance = np.log(energy(cores - usual) / (energy(cores) + energy(usual)) + _DISTANCE_FLOOR)
    limit = np.maximum(_DOMINANT_DISTANCE, quantiles(distance, readable, 0.25)[0] + _DOMINANT_MARGIN)
    dominant = readable & (distance <= limit)

    centres, length = np.rint(times * fs).astype(int), wave_column(WAVE_REACH_S) + 1
    waves = cut(lead, fs, centres.ravel(), (-WAVE_REACH_S, WAVE_REACH_S), length, _CUTOFF_HZ)
    waves = _advanced(waves.reshape(*peaks.shape, length) / size, (times - centres / fs) * WAVE_RATE)
    usual_wave = average(waves, np.square(calm_weights(detrended(waves), dominant)))
    return StripBeats(times, readable, dominant, cores, distance, usual_qrs, waves, usual_wave)
