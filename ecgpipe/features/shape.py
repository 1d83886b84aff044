"""Each beat against its recording's dominant beat. Indifferent to lead, polarity and scale.

Stored models depend on every value here. Names that start with `kin_` describe the beats of the same shape.
"""

import numpy as np

from ecgpipe.beats.sliding import local_quantiles
from ecgpipe.beats.windows import TINY, detrended, energy, median
from ecgpipe.features.dominant import QRS, RATE, Aligned, at, qrs_bounds, unlikeness
from ecgpipe.features.rhythm import Intervals, conducted_rhythm, neighbour
from ecgpipe.features.vectors import clip, cosine, mean, quantile, similar_means
from ecgpipe.jit import kernel

_ST_T = slice(at(0.08), at(0.36), 4)
_WIDE_QRS = slice(at(-0.1), at(0.14), 2)
_P_SAMPLES, _P_TO_QRS_SAMPLES = 54, 2
# How many beats on each side count as nearby.
_QRS_REACH, _P_REACH, _CLOSE_REACH = 12, 15, 2
_LOWER_QUARTILE, _MEDIAN, _UPPER_QUARTILE = 0.25, 0.5, 0.75
# Added before a logarithm, so that differences too small to matter stay small.
_LEAST_DISTANCE, _LEAST_WIDTH_S, _LEAST_SHARE = 0.003, 0.01, 0.003
_LEAST_P_NOISE, _LEAST_P_DISTANCE, _LEAST_P_CHANGE = 1e-5, 0.3, 0.05
_LARGEST_QRS_CHANGE, _LARGEST_P_CHANGE, _LARGEST_DISTANCE = 2, 6, 8
_DISCORDANCE_GAIN = 100
_SINUS_LATENESS, _SINUS_QUANTILE = -0.15, 0.8
_SIMILAR_WITHIN, _OWN_WEIGHT = 0.02, 0.3
DOMINANT_BELOW, DOMINANT_MARGIN = np.log(0.1), 1.5
"""A beat has the dominant shape if its `qrs_distance` is below the first, or that near to the usual one."""


@kernel
def _slope_sums(qrs: np.ndarray) -> np.ndarray:
    """For each row: the sum of its slopes' sizes, the sum of their squares, and the largest."""
    sums = np.empty((3, len(qrs)), np.float32)
    for row in range(len(qrs)):
        total = squares = largest = np.float32(0)
        for i in range(1, qrs.shape[1]):
            slope = abs(qrs[row, i] - qrs[row, i - 1])
            total += slope
            squares += slope * slope
            largest = max(largest, slope)
        sums[0, row], sums[1, row], sums[2, row] = total, squares, largest
    return sums


def _widths(qrs: np.ndarray) -> np.ndarray:
    """Three logarithms: how long the steep part lasts, how blunt the complex is, and its steepest slope."""
    total, squares, largest = _slope_sums(qrs)
    squares += TINY
    lasts = np.square(total) / squares * _WIDE_QRS.step / RATE
    return np.log([lasts + _LEAST_WIDTH_S, np.sqrt(energy(detrended(qrs)) / squares), largest + TINY])


def _qrs_and_t_features(
    windows: np.ndarray, dominant: np.ndarray, qrs: np.ndarray, size: np.ndarray
) -> dict[str, np.ndarray]:
    own_qrs = detrended(dominant[QRS] / size)
    distance = np.log(unlikeness(qrs, own_qrs[None])[:, 0] + _LEAST_DISTANCE)
    (nearby,) = local_quantiles(distance, _QRS_REACH, _LOWER_QUARTILE)
    widths = _widths(np.concatenate([windows[:, _WIDE_QRS], dominant[None, _WIDE_QRS]]) / size)
    (lasts, blunt, _), (longer, blunter, steeper) = widths[:, :-1], widths[:, :-1] - widths[:, -1:]
    st_t, own_st_t = windows[:, _ST_T] / size, dominant[_ST_T] / size
    t_distance = np.log(energy(st_t - own_st_t) + _LEAST_DISTANCE)
    (t_nearby,) = local_quantiles(t_distance, _QRS_REACH, _LOWER_QUARTILE)
    return {
        "qrs_distance": distance,
        "qrs_distance_nearby": nearby,
        "qrs_distance_before": neighbour(distance, -1) - nearby,
        "qrs_distance_after": neighbour(distance, 1) - nearby,
        "qrs_match": cosine(qrs, own_qrs),
        "qrs_size": clip(np.log(energy(qrs)) / 2, _LARGEST_QRS_CHANGE),
        "qrs_width": lasts,
        "qrs_width_change": longer,
        "qrs_bluntness": blunt,
        "qrs_bluntness_change": clip(blunter, _LARGEST_QRS_CHANGE),
        "qrs_slope_change": clip(steeper, _LARGEST_QRS_CHANGE),
        "t_distance": np.minimum(t_distance - t_nearby, _LARGEST_DISTANCE),
        "t_match": cosine(st_t, own_st_t),
        "t_discordance": -np.tanh(mean(st_t) * mean(windows[:, QRS] / size) * _DISCORDANCE_GAIN),
    }


def _p_region(windows: np.ndarray, onset: int) -> np.ndarray:
    """The stretch before the QRS complex, in means of 12 ms."""
    stop = max(onset - _P_TO_QRS_SAMPLES, _P_SAMPLES)
    region = windows[:, stop - _P_SAMPLES : stop]
    return detrended(region[:, 0::3] + region[:, 1::3] + region[:, 2::3]) / 3


def _p_features(p: np.ndarray, own_p: np.ndarray, sinus: np.ndarray) -> dict[str, np.ndarray]:
    match, error = cosine(p, own_p), energy(p - own_p)
    noise = median(error[sinus]) + _LEAST_P_NOISE
    distance = np.log(error / noise + _LEAST_P_DISTANCE)
    (nearby,) = local_quantiles(distance, _P_REACH, _LOWER_QUARTILE)
    repeats = np.maximum(cosine(p, neighbour(p, -1)), cosine(p, neighbour(p, -2)))
    return {
        "p_match": match,
        "p_distance": np.minimum(distance - nearby, _LARGEST_DISTANCE),
        "p_change": np.minimum(np.log(error / (energy(own_p) + noise) + _LEAST_P_CHANGE), _LARGEST_P_CHANGE),
        "p_change_nearby": local_quantiles(match, _CLOSE_REACH, _MEDIAN)[0],
        "p_steady": local_quantiles(repeats, _P_REACH, _MEDIAN)[0],
        "p_present": local_quantiles(match, _P_REACH, _UPPER_QUARTILE)[0],
    }


def _similar_beat_features(
    similarity: np.ndarray, anchors: np.ndarray, rr: Intervals, p: np.ndarray, own_p: np.ndarray
) -> dict[str, np.ndarray]:
    """What beats of the same shape do on average says more than one noisy beat."""
    share, means = similar_means(
        similarity, anchors, [rr.before - rr.usual, rr.after - rr.usual, p], _OWN_WEIGHT
    )
    return {
        "kin_share": np.log(share + _LEAST_SHARE),
        "kin_rr_before": clip(means[:, 0], 1),
        "kin_rr_after": clip(means[:, 1], 1),
        "kin_p_match": cosine(means[:, 2:], own_p),
    }


def qrs_size(dominant: np.ndarray) -> np.ndarray:
    """What one lead's beats are divided by, so that its scale does not matter."""
    return np.sqrt(energy(detrended(dominant[QRS])))


def shape_features(beats: Aligned, lead: int, rr: Intervals) -> dict[str, np.ndarray]:
    windows, dominant, members = beats.windows[:, lead], beats.dominant[lead], beats.members
    size = qrs_size(dominant)
    qrs = detrended(windows[:, QRS] / size)
    named = _qrs_and_t_features(windows, dominant, qrs, size)
    distance = named["qrs_distance"]

    # P waves are compared with those of the slowest dominant beats, which are the likeliest to be sinus.
    p = _p_region(windows, qrs_bounds(dominant[None])[0]) / size
    lateness = (rr.before - rr.slow)[members]
    sinus = members[lateness >= min(_SINUS_LATENESS, quantile(lateness, _SINUS_QUANTILE))]
    own_p = median(p[sinus])

    similarity = unlikeness(qrs, qrs[beats.anchors])
    similarity *= np.float32(-1 / (_SIMILAR_WITHIN + 2 * np.exp(median(distance[members]))))
    alike = distance < np.maximum(DOMINANT_BELOW, named["qrs_distance_nearby"] + DOMINANT_MARGIN)
    return {
        **named,
        **_p_features(p, own_p, sinus),
        **_similar_beat_features(np.exp(similarity, out=similarity), beats.anchors, rr, p, own_p),
        **conducted_rhythm(rr, alike),
    }
