"""What a cardiologist measures on each lead, in millivolts: Q depth, R height, ST level, the T wave."""

import numpy as np

from ecgpipe.features.dominant import RATE, Aligned, at, qrs_bounds

_SMALLEST_R_MV = 0.03
# Amplitudes are compressed above this, so that a small Q wave counts beside a tall R wave.
_LINEAR_MV = 0.1


def wave_features(beats: Aligned) -> dict[str, np.ndarray]:
    """Each has shape (beats, leads), but for the QRS duration, which all leads share."""
    onset, end = qrs_bounds(beats.dominant)
    windows = beats.windows - beats.windows[..., onset - 5 : onset].mean(axis=2, keepdims=True)
    qrs = windows[..., onset : end + 1]
    before_r = np.maximum.accumulate(qrs, axis=2) < _SMALLEST_R_MV
    q = np.where(before_r, np.minimum(qrs, 0), 0)
    t_wave = windows[..., end + 20 : at(0.4)]

    def level(column: int) -> np.ndarray:
        return windows[..., column - 1 : column + 2].mean(axis=2)

    def centre(wave: np.ndarray) -> np.ndarray:
        power = np.square(wave) + 1e-5
        return power @ np.arange(wave.shape[2]) / power.sum(axis=2) / RATE

    amplitudes = {
        "q_depth": -q.min(axis=2),
        "r_height": qrs.max(axis=2),
        "s_depth": -np.where(before_r, 0, qrs).min(axis=2),
        "qrs_mean": qrs.mean(axis=2),
        **{f"qrs_at_{column * 1000 // RATE}_ms": level(onset + column) for column in (3, 6, 9, 12)},
        "qrs_last_20_ms": level(end - 3),
        "st_at_j": 2 * level(end + 2),
        "st_at_60_ms": 2 * level(end + 15),
        "t_highest": t_wave.max(axis=2),
        "t_lowest": 2 * t_wave.min(axis=2),
        "p_height": 2 * np.ptp(windows[..., max(0, onset - 45) : onset - 5], axis=2),
    }
    return {
        **{name: np.arcsinh(values / _LINEAR_MV) for name, values in amplitudes.items()},
        "q_share": np.sqrt(np.abs(amplitudes["q_depth"]) / (np.ptp(qrs, axis=2) + _LINEAR_MV)),
        "q_duration": np.minimum((q < -_SMALLEST_R_MV).sum(axis=2) / RATE, 0.06),
        "upward_time": centre(np.maximum(qrs, 0)),
        "downward_time": centre(np.minimum(qrs, 0)),
        "qrs_duration": np.full(len(windows), np.log((end - onset) / RATE)),
    }
