"""What a cardiologist measures on each lead, in millivolts: Q depth, R height, ST level, the T wave."""

import numpy as np

from ecgpipe.features.dominant import RATE, Aligned, at, qrs_bounds

_SMALLEST_R_MV = 0.03
# Amplitudes are compressed above this, so that a small Q wave counts beside a tall R wave.
_LINEAR_MV = 0.1
_SMALL_WAVE_GAIN = 2  # ST levels, inverted T waves and P waves matter at half the size of the others.
_LEAST_POWER, _LONGEST_Q_S = 1e-5, 0.06
# Numbers of samples, at 4 ms each, from the QRS complex's onset or end.
_BASELINE, _P_START = 5, 45
_EARLY_QRS, _LATE_QRS = (3, 6, 9, 12), 3
_J_POINT, _ST_POINT, _T_START = 2, 15, 20
_T_END = at(0.4)


def wave_features(beats: Aligned) -> dict[str, np.ndarray]:
    """Each has shape (beats, leads), but for the QRS duration, which all leads share."""
    onset, end = qrs_bounds(beats.dominant)
    windows = beats.windows - beats.windows[..., onset - _BASELINE : onset].mean(axis=2, keepdims=True)
    qrs = windows[..., onset : end + 1]
    before_r = np.maximum.accumulate(qrs, axis=2) < _SMALLEST_R_MV
    q = np.where(before_r, np.minimum(qrs, 0), 0)
    p_wave = windows[..., max(0, onset - _P_START) : onset - _BASELINE]
    t_wave = windows[..., end + _T_START : _T_END]

    def level(column: int) -> np.ndarray:
        return windows[..., column - 1 : column + 2].mean(axis=2)

    def centre(wave: np.ndarray) -> np.ndarray:
        power = np.square(wave) + _LEAST_POWER
        return power @ np.arange(wave.shape[2]) / power.sum(axis=2) / RATE

    amplitudes = {
        "q_depth": -q.min(axis=2),
        "r_height": qrs.max(axis=2),
        "s_depth": -np.where(before_r, 0, qrs).min(axis=2),
        "qrs_mean": qrs.mean(axis=2),
        **{f"qrs_at_{column * 1000 // RATE}_ms": level(onset + column) for column in _EARLY_QRS},
        "qrs_last_20_ms": level(end - _LATE_QRS),
        "st_at_j": _SMALL_WAVE_GAIN * level(end + _J_POINT),
        "st_at_60_ms": _SMALL_WAVE_GAIN * level(end + _ST_POINT),
        "t_highest": t_wave.max(axis=2),
        "t_lowest": _SMALL_WAVE_GAIN * t_wave.min(axis=2),
        "p_height": _SMALL_WAVE_GAIN * np.ptp(p_wave, axis=2),
    }
    return {
        **{name: np.arcsinh(values / _LINEAR_MV) for name, values in amplitudes.items()},
        "q_share": np.sqrt(np.abs(amplitudes["q_depth"]) / (np.ptp(qrs, axis=2) + _LINEAR_MV)),
        "q_duration": np.minimum((q < -_SMALLEST_R_MV).sum(axis=2) / RATE, _LONGEST_Q_S),
        "upward_time": centre(np.maximum(qrs, 0)),
        "downward_time": centre(np.minimum(qrs, 0)),
        "qrs_duration": np.full(len(windows), np.log((end - onset) / RATE)),
    }
