"""The median beat of the twelve standard leads, cut into its waves. All leads share each boundary."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.beats.windows import TINY
from ecgpipe.features.dominant import RATE, Aligned, at, qrs_bounds

QRS_POINTS, ST_T_POINTS = 48, 32
_CALM = 0.09  # Of the steepest slope, as in qrs_bounds.
_SAMPLE_S = 1 / RATE
_BASELINE_S = np.arange(-3, 1) * _SAMPLE_S
_J_DELAY_S = 0.012
_SHORTEST_ST_T_S = 0.08
_T_END_S = 0.47  # The latest usual end of the T wave at 60 beats a minute.
_NEXT_P_S = 0.16  # How long before the next QRS complex its P wave may begin.
_T_PEAK_POINTS = slice(6, -2)


@dataclass(frozen=True)
class MedianBeat:
    """Arrays have the shape (leads, points), and are in mV above the level just before the QRS complex."""

    signal: np.ndarray
    rr_s: float
    onset_s: float
    end_s: float
    """The bounds of the QRS complex, from the R peak."""
    qrs: np.ndarray
    st_t: np.ndarray
    """From the J point to the end of the T wave."""
    t_peak: int
    """A column of `st_t`."""
    t_peak_s: float

    @property
    def qrs_s(self) -> float:
        return self.end_s - self.onset_s

    @property
    def t_wave(self) -> np.ndarray:
        """Each lead's level at the peak of the T wave."""
        return self.st_t[:, self.t_peak - 1 : self.t_peak + 2].mean(axis=1)

    def level(self, first_s: float, last_s: float) -> np.ndarray:
        """Each lead's mean between two times."""
        return read(self.signal, np.arange(first_s, last_s + _SAMPLE_S / 2, _SAMPLE_S)).mean(axis=1)


def read(signal: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """An aligned window's values at any times from the R peak. Its ends are held."""
    places = np.clip(at(0) + seconds * RATE, 0, signal.shape[1] - 1)
    before = np.minimum(places.astype(int), signal.shape[1] - 2)
    return signal[:, before] + (places - before) * (signal[:, before + 1] - signal[:, before])


def smoothed(wave: np.ndarray) -> np.ndarray:
    """Means of three points, with the ends left as they are."""
    out = wave.copy()
    out[:, 1:-1] = (wave[:, :-2] + wave[:, 1:-1] + wave[:, 2:]) / 3
    return out


def above_chord(wave: np.ndarray) -> np.ndarray:
    """Less the straight line between its ends."""
    return wave - wave[:, :1] - (wave[:, -1:] - wave[:, :1]) * np.linspace(0, 1, wave.shape[1])


def middle_beat(beats: Aligned) -> np.ndarray:
    """At each time, the mean of the middle half of the dominant beats: as robust as a median, and less noisy."""
    windows = beats.windows[beats.members]
    ordered = np.sort(windows - windows[..., at(-0.12) : at(-0.03)].mean(axis=2, keepdims=True), axis=0)
    quarter = len(ordered) // 4
    return ordered[quarter : len(ordered) - quarter].mean(axis=0, dtype=np.float64)


def _qrs_times(signal: np.ndarray) -> tuple[float, float]:
    """The times of `qrs_bounds`, each moved to where the slope leaves calm between two samples."""
    slope = np.linalg.norm(np.gradient(signal, axis=1), axis=0)
    calm = _CALM * slope[at(-0.08) : at(0.08)].max()

    def crossing(column: int, inwards: int) -> float:
        share = (calm - slope[column]) / (slope[column + inwards] - slope[column] + TINY)
        return float(column + inwards * np.clip(share, 0, 1) - at(0)) / RATE

    onset, end = qrs_bounds(signal)
    onset_s = crossing(onset, 1)
    return onset_s, max(crossing(end, -1), onset_s + _SAMPLE_S)


def delineate(signal: np.ndarray, rr_s: float) -> MedianBeat:
    """`signal` is one aligned window of the twelve leads, and `rr_s` the usual interval."""
    onset_s, end_s = _qrs_times(signal)
    signal = signal - read(signal, onset_s + _BASELINE_S).mean(axis=1, keepdims=True)
    # The T wave ends later at slow rates, but neither in the next beat nor outside the window.
    last_s = min(onset_s + min(_T_END_S * rr_s**0.5, rr_s - _NEXT_P_S), (signal.shape[1] - 1 - at(0)) / RATE)
    times = np.linspace(end_s + _J_DELAY_S, max(last_s, end_s + _SHORTEST_ST_T_S), ST_T_POINTS)
    st_t = smoothed(read(signal, times))
    t_peak = _T_PEAK_POINTS.start + int(np.square(above_chord(st_t)[:, _T_PEAK_POINTS]).sum(axis=0).argmax())
    qrs = read(signal, np.linspace(onset_s, end_s, QRS_POINTS))
    return MedianBeat(signal, rr_s, onset_s, end_s, qrs, st_t, t_peak, float(times[t_peak]))
