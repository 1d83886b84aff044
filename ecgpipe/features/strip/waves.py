"""The waves of a strip's dominant beat: how wide its QRS complex is, and whether a P wave comes before it."""

import numpy as np

from ecgpipe.beats.windows import TINY, detrended, energy
from ecgpipe.features.scales import above, compressed, fisher, floored_log
from ecgpipe.features.strip.beats import (
    QRS_RATE,
    QRS_START_S,
    WAVE_RATE,
    StripBeats,
    average,
    calm_weights,
    normalised,
    wave_column,
)
from ecgpipe.features.strip.intervals import StripIntervals
from ecgpipe.features.strip.masked import mean, median

_SLOPE_SHARES = np.array([0.01, 0.05, 0.95, 0.99], np.float32)
_STEEP = 0.15  # Of the steepest slope.
_WIDE_S = 0.11
_BEFORE_QRS = 31  # Samples at WAVE_RATE, as are the next three.
_RINGING = 2  # The filter makes a ripple before a sharp complex, which would pass for a P wave.
_P_STRETCHES = {"p": slice(-22, None), "near_p": slice(-14, None), "far_p": slice(None, -13)}
_P_HALF_WIDTH = 5
_P_COLUMNS = slice(wave_column(-0.27), wave_column(-0.05))
_CLEAR_SKEW = 0.2
_P_GAP_S = 0.045  # No P wave peaks nearer to the QRS complex.
_T_END_S, _T_FADE_S = 0.42, 0.08  # At 60 beats a minute.
_LONG_PR_S, _SHORT_PR_S = 0.16, 0.075  # From the peak of the P wave, which begins about 50 ms earlier.
_CLEAR_P, _FAINT_P = 0.7, 0.6  # Fisher's transform of a cosine.


def qrs_times(slope: np.ndarray) -> np.ndarray:
    """When the squared slope has summed to 1%, 5%, 95% and 99% of its total, in seconds from the R peak."""
    summed = np.cumsum(np.square(slope), axis=2)
    summed /= summed[..., -1:] + TINY
    passed = (_SLOPE_SHARES[:, None, None, None] - summed[..., :-1]) / (np.diff(summed) + TINY)
    return QRS_START_S + (passed.clip(0, 1).sum(axis=3) + 1) / QRS_RATE


class Waves:
    """Measures of the dominant beat, with its largest deflection turned upwards and scaled to one."""

    def __init__(self, beats: StripBeats) -> None:
        self.beats = beats
        qrs = beats.usual_qrs
        self.slope = np.abs(qrs[..., 2:] - qrs[..., :-2])
        self.onset, self.early, self.late, self.end = qrs_times(self.slope)
        self.height = np.ptp(qrs, axis=2) + TINY
        level = detrended(qrs)
        upright = np.sign((np.square(level) * level).sum(axis=2)) / self.height
        self.upright = beats.usual_wave * upright[..., None]

        last = np.rint(wave_column(0) + self.onset * WAVE_RATE).astype(int) - _RINGING
        columns = np.minimum(np.maximum(last, _BEFORE_QRS), wave_column(-0.03)) + np.arange(-_BEFORE_QRS, 0)
        before = beats.waves[np.arange(len(columns))[:, None], :, columns].transpose(0, 2, 1)
        self.p_waves = {name: detrended(before[..., stretch]) for name, stretch in _P_STRETCHES.items()}
        self.p_match = _match_to_others(self.p_waves["p"], beats.dominant)

    def usual_p(self, stretch: str) -> np.ndarray:
        shapes = self.p_waves[stretch]
        return average(shapes, calm_weights(shapes, self.beats.dominant))


def _match_to_others(shapes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Each shape's cosine with the mean of the other chosen ones. Noise gives zero, however few the beats."""
    weights = calm_weights(shapes, chosen)
    others = weights[:, None] @ shapes - shapes * weights[..., None]
    return np.vecdot(shapes, others) / np.sqrt(energy(shapes)) / np.sqrt(energy(others))


def qrs_inputs(waves: Waves) -> dict[str, np.ndarray]:
    steepness = np.minimum(waves.slope / (_STEEP * waves.slope.max(axis=2, keepdims=True) + TINY), 1)
    baseline = waves.upright[..., wave_column(-0.1) : wave_column(-0.06)].mean(axis=2)
    tail = waves.upright[..., wave_column(0.05) : wave_column(0.08)].mean(axis=2) - baseline
    return {
        "qrs_span": floored_log(waves.end - waves.onset),
        "qrs_core_span": floored_log(waves.late - waves.early),
        "qrs_steep_time": floored_log(energy(steepness) / QRS_RATE),
        "qrs_wide": above(waves.end - waves.onset, _WIDE_S, 0.024),
        "qrs_tail": compressed(np.abs(tail)),
    }


def _time_of_highest(heights: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A mean over the highest values, which moves smoothly where two peaks nearly tie."""
    weights = (heights / (heights.max(axis=2, keepdims=True) + TINY)) ** 8 + 1e-9 * (times > 0)
    return (weights * times).sum(axis=2) / weights.sum(axis=2)


def atrial_inputs(waves: Waves, intervals: StripIntervals) -> dict[str, np.ndarray]:
    dominant = waves.beats.dominant
    match = fisher(median(waves.p_match, dominant))
    # After a long interval, the T wave of the beat before is out of the way.
    unhurried = dominant & (intervals.rr >= 0)
    slow = {
        name: fisher(mean(_match_to_others(waves.p_waves[name], unhurried), unhurried))
        for name in ("p", "near_p")
    }

    wave, half = waves.upright[..., : wave_column(0)], _P_HALF_WIDTH
    bumps = 2 * wave[..., half:-half] - wave[..., : -2 * half] - wave[..., 2 * half :]
    lead_time = waves.onset[..., None] + np.arange(wave_column(0) - half, half, -1) / WAVE_RATE
    rr = np.exp(intervals.median)[..., None]
    past_t_wave = np.clip((rr - lead_time - _T_END_S * np.sqrt(rr)) / _T_FADE_S + 0.5, 0.2, 1)
    bumps = bumps * (lead_time > _P_GAP_S) * past_t_wave
    upright_pr = _time_of_highest(np.maximum(bumps, 0), lead_time)
    any_pr = _time_of_highest(np.abs(bumps), lead_time)
    clear = above(match, _CLEAR_P, 0.5)
    return {
        "p_repeats": match,
        "p_repeats_when_slow": slow["p"],
        "near_p_repeats_when_slow": slow["near_p"],
        **{
            f"{name}_size": floored_log(np.ptp(waves.usual_p(name), axis=2) / waves.height)
            for name in ("near_p", "far_p")
        },
        "p_upright": np.tanh((normalised(detrended(wave[..., _P_COLUMNS])) ** 3).sum(axis=2) / _CLEAR_SKEW),
        "p_to_qrs": upright_pr,
        "p_to_qrs_long": clear * above(upright_pr, _LONG_PR_S, 0.03),
        "p_to_qrs_short": clear * (1 - above(any_pr, _SHORT_PR_S, 0.02)),
        "irregular_without_p": intervals.irregular * (1 - above(slow["p"], _FAINT_P, 0.5)),
    }
