"""Each beat against the normal beats around it, and against the noise around it.

The dominant beat stands for several minutes. A template made of the nearest normal beats follows changes
of rate, posture and ST level, and their scatter about it says how much of a difference is only noise.
Indifferent to lead, polarity and scale.
"""

import math

import numpy as np

from ecgpipe.beats.windows import detrended, energy, median
from ecgpipe.features.dominant import RATE, Aligned, at, qrs_bounds, unlikeness
from ecgpipe.features.found import Found
from ecgpipe.features.rhythm import Intervals, neighbour
from ecgpipe.features.shape import DOMINANT_BELOW, DOMINANT_MARGIN, qrs_size
from ecgpipe.features.timing import timing_features
from ecgpipe.features.vectors import clip, cosine, mean, nearby_mean, similar_means
from ecgpipe.jit import kernel

_STRIDE = 2  # Windows hold nothing above 40 Hz, so every second sample is enough.
_SLIGHTLY_EARLY = 0.12
_AFTER_ECTOPIC_WEIGHT, _LEAST_WEIGHT = 0.3, 1e-3
_TEMPLATE_BEATS, _NOISE_BEATS, _P_BEATS = 7, 10, 20
_P_SAMPLES, _T_TO_P_SAMPLES, _P_SLOPE_SAMPLES = 25, 4, 3
_TWIN_CANDIDATES, _TWIN_GAIN = 96, -0.3
_LEAST_ENERGY, _LEAST_UNLIKENESS, _LEAST_SHARE = 1e-4, 0.003, 0.01
_LARGEST_LOG, _LARGEST_GAIN = 5.0, 2.0
_LARGEST_VALUE = 1e3  # Where the dominant beat is flat, squares of the others would overflow.
# How far two beats may differ in prematurity, in the pause after them, and in `qrs_distance`, and still be alike.
_SAME_PREMATURITY, _SAME_PAUSE, _SAME_DISTANCE = np.float32(0.08), np.float32(0.14), np.float32(3)
_FARTHEST = np.float32(30)  # Smaller likenesses would be subnormal numbers, which are slow.
_OWN_WEIGHT = 0.5
_EDGE_S = 0.2


def _span(start_s: float, stop_s: float) -> slice:
    return slice(at(start_s) // _STRIDE, at(stop_s) // _STRIDE)


_QRS, _QRS_START, _QRS_END = _span(-0.08, 0.1), _span(-0.1, -0.016), _span(0.04, 0.144)
_T_WAVE, _WHOLE = _span(0.1, 0.36), _span(-0.1, 0.32)
_BEFORE_QRS, _BASELINE, _LATE = _span(-0.28, -0.112), _span(-0.16, -0.1), _span(0.42, 0.48)
_MID_T, _EARLIEST_T_END = _span(0.16, 0.344), at(0.25) // _STRIDE


def _log(energies: np.ndarray) -> np.ndarray:
    return np.log(energies + _LEAST_ENERGY)


def _direction(rows: np.ndarray) -> np.ndarray:
    """From -1 for a row that lies evenly below zero, to 1 for one that lies evenly above."""
    return cosine(rows, np.ones(rows.shape[1]))


def _p_slopes(
    windows: np.ndarray, dominant: np.ndarray, onset: int, rr: Intervals, members: np.ndarray
) -> np.ndarray:
    """The slopes before each QRS complex, less those of the T wave on which an early P wave falls."""
    columns = np.arange(max(onset - _P_SAMPLES, 0), max(onset, _P_SAMPLES))
    # Where the dominant beat's window reaches the next P wave, its T wave has ended.
    t_end = max(
        _EARLIEST_T_END,
        int(math.exp(median(rr.before[members])) * RATE / _STRIDE) + columns[0] + _T_TO_P_SAMPLES,
    )
    t_wave = dominant[: t_end + 1]
    behind = columns + np.exp(rr.before)[:, None] * (RATE / _STRIDE)
    p = windows[:, columns[0] : columns[-1] + 1] - np.interp(behind, np.arange(len(t_wave)), t_wave).astype(
        np.float32
    )
    slopes = p[:, _P_SLOPE_SAMPLES:] - p[:, :-_P_SLOPE_SAMPLES]
    return slopes - mean(slopes)[:, None]


def _p_features(p: np.ndarray, normal: np.ndarray) -> dict[str, np.ndarray]:
    expected = nearby_mean(p, normal, _NOISE_BEATS)
    error, size = _log(energy(p - expected)), _log(energy(expected))
    noise = nearby_mean(error, normal, _NOISE_BEATS)
    # Weighted towards the samples in which the template has its P wave, wherever that is.
    focus = np.abs(expected)
    focus[:, 1:-1] += focus[:, :-2] + focus[:, 2:]
    own, template = p * focus, expected * focus
    return {
        "p_surprise": error - noise,
        "p_noise": noise,
        "p_clarity": size - noise,
        "p_size": clip(_log(energy(p)) - size, _LARGEST_LOG),
        "p_error": clip(np.log(energy(own - template) / energy(template) + _LEAST_SHARE), _LARGEST_LOG),
        "p_match_nearby": nearby_mean(cosine(own, template), normal, _P_BEATS),
        "p_match_before": cosine(p, neighbour(p, -1)),
    }


def _qrs_features(slopes: np.ndarray, expected: np.ndarray, normal: np.ndarray) -> dict[str, np.ndarray]:
    """Slopes and curvature show a normal QRS complex even under the slow waves of a moving electrode."""
    own, template, error = slopes[:, _QRS], expected[:, _QRS], slopes - expected
    bends, expected_bends = own[:, 1:] - own[:, :-1], template[:, 1:] - template[:, :-1]
    size, bend_match = energy(template), cosine(bends, expected_bends)
    return {
        "qrs_slope_distance": np.log(1 + _LEAST_UNLIKENESS - cosine(own, template)),
        "qrs_curve_distance": np.log(1 + _LEAST_UNLIKENESS - bend_match),
        "qrs_normal_part": clip(bend_match * np.sqrt(energy(bends) / energy(expected_bends)), _LARGEST_GAIN),
        "qrs_start_change": _log(energy(error[:, _QRS_START]) / size),
        "qrs_end_change": _log(energy(error[:, _QRS_END]) / size),
        "qrs_noise": nearby_mean(_log(energy(error[:, _QRS]) / size), normal, _NOISE_BEATS),
    }


def _noise_features(
    windows: np.ndarray, slopes: np.ndarray, error: np.ndarray, onset: int, normal: np.ndarray
) -> dict[str, np.ndarray]:
    """Artefact also disturbs the signal before a beat and between beats. An ectopic beat leaves that alone."""
    before, after = (
        _log(energy(detrended(error[:, part]))) for part in (slice(max(onset, _P_SAMPLES)), _T_WAVE)
    )
    usual_before, usual_after = (nearby_mean(each, normal, _NOISE_BEATS) for each in (before, after))
    early, qrs = slopes[:, _BEFORE_QRS], slopes[:, _QRS]
    level = mean(error[:, _BASELINE])[:, None]
    shift = mean(windows[:, _LATE]) - mean(windows[:, _BASELINE])
    return {
        "noise_before": before - usual_before,
        "t_surprise": after - usual_after,
        "t_noise": usual_after,
        "noise_previous_beat": neighbour(after, -1) - usual_after,
        "noise_next_beat": neighbour(before, 1) - usual_before,
        "slopes_before": _log(energy(early) / energy(qrs)),
        "curves_before": _log(energy(early[:, 1:] - early[:, :-1]) / energy(qrs[:, 1:] - qrs[:, :-1])),
        "baseline_shift": _log(np.square(shift) / energy(qrs)),
        "t_follows_qrs": _direction(error[:, _QRS] - level) * _direction(error[:, _MID_T] - level),
    }


def _twin_features(
    windows: np.ndarray, dominant: np.ndarray, distance: np.ndarray, rr: Intervals
) -> dict[str, np.ndarray]:
    """An ectopic focus repeats its shape and its timing. Artefact does neither."""
    beats = detrended(windows[:, _WHOLE])
    odd = np.argsort(-distance, kind="stable")[:_TWIN_CANDIDATES]
    unlike = unlikeness(beats, np.concatenate([beats[odd], detrended(dominant[None, _WHOLE])]))
    unlike[odd, np.arange(len(odd))] = np.inf
    twin = unlike.argmin(axis=1)
    whole = np.log(unlike[:, -1] + _LEAST_UNLIKENESS)
    gain = np.log(unlike[np.arange(len(twin)), twin] + _LEAST_UNLIKENESS) - whole
    early = np.append((rr.before - rr.usual)[odd], 0)[twin]
    return {"beat_distance": whole, "twin_gain": gain, "twin_rr_before": clip(early, 1) * (gain < _TWIN_GAIN)}


@kernel
def _timing_likeness(
    early: np.ndarray, pause: np.ndarray, distance: np.ndarray, anchors: np.ndarray
) -> np.ndarray:
    """The logarithm of the likeness, for each beat and each anchor."""
    table = np.empty((len(early), len(anchors)), np.float32)
    other_early, other_pause, other_distance = early[anchors], pause[anchors], distance[anchors]
    for i in range(len(early)):
        for j in range(len(anchors)):
            before, after = (
                (early[i] - other_early[j]) / _SAME_PREMATURITY,
                (pause[i] - other_pause[j]) / _SAME_PAUSE,
            )
            apart = before * before + after * after + abs(distance[i] - other_distance[j]) / _SAME_DISTANCE
            table[i, j] = -min(apart, _FARTHEST)
    return table


def _same_timing_features(
    rr: Intervals, anchors: np.ndarray, named: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """One P wave is easily lost in noise. Whether equally early beats all have odd ones is plainer."""
    likeness = _timing_likeness(rr.before - rr.usual, rr.after - rr.before, named["qrs_distance"], anchors)
    averaged = ("p_surprise", "p_error", "p_match", "rr_step")
    share, means = similar_means(
        np.exp(likeness, out=likeness), anchors, [named[name] for name in averaged], _OWN_WEIGHT
    )
    return {
        "same_timing_share": np.log(share + _LEAST_SHARE),
        **{f"same_timing_{name}": column for name, column in zip(averaged, means.T, strict=True)},
    }


def edge_features(found: Found) -> dict[str, np.ndarray]:
    reach = _EDGE_S * found.fs
    return {
        "cut_at_start": np.maximum(1 - found.peaks / reach, 0),
        "cut_at_end": np.maximum(1 - (found.signal.shape[1] - 1 - found.peaks) / reach, 0),
    }


def context_features(
    beats: Aligned, lead: int, rr: Intervals, readable: np.ndarray, shape: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """`shape` is what `shape_features` gave for the same lead."""
    size = qrs_size(beats.dominant[lead])
    windows, dominant = (
        clip(each[..., lead, ::_STRIDE] / size, _LARGEST_VALUE) for each in (beats.windows, beats.dominant)
    )
    distance = shape["qrs_distance"]
    usual_distance = np.minimum(shape["qrs_distance_nearby"], median(distance[beats.members]))
    alike = distance < np.maximum(DOMINANT_BELOW, usual_distance + DOMINANT_MARGIN)
    timing, early = timing_features(rr, alike)

    # How sure it is that a beat is a normal one, with no ectopic T wave under its P wave.
    normal = (alike & readable) * np.exp(-np.square(early / _SLIGHTLY_EARLY))
    normal = (normal * np.where(neighbour(alike, -1), 1, _AFTER_ECTOPIC_WEIGHT) + _LEAST_WEIGHT).astype(
        np.float32
    )
    everywhere = np.ones(len(normal), np.float32)
    template = nearby_mean(windows, normal, _TEMPLATE_BEATS)
    slopes = windows[:, 1:] - windows[:, :-1]
    onset = qrs_bounds(beats.dominant[lead, None])[0] // _STRIDE
    named = {
        **timing,
        "normal_share": nearby_mean(normal, everywhere, _NOISE_BEATS),
        "dominant_share": nearby_mean(alike, everywhere, _NOISE_BEATS),
        **_p_features(_p_slopes(windows, dominant, onset, rr, beats.members), normal),
        **_qrs_features(slopes, template[:, 1:] - template[:, :-1], normal),
        **_noise_features(windows, slopes, windows - template, onset, normal),
        **_twin_features(windows, dominant, distance, rr),
    }
    return named | _same_timing_features(rr, beats.anchors, shape | named)
