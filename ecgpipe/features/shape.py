"""Each beat against its recording's dominant beat. Indifferent to lead, polarity and scale."""

import numpy as np

from ecgpipe.beats.sliding import local_quantiles
from ecgpipe.beats.windows import TINY, detrended, energy, median
from ecgpipe.features.dominant import QRS, RATE, Aligned, at, qrs_bounds, unlikeness
from ecgpipe.features.rhythm import Intervals, conducted_rhythm, neighbour

_ST_T = slice(at(0.08), at(0.36), 4)
_WIDE_QRS = slice(at(-0.1), at(0.14), 2)
_P_SAMPLES = 54


def _cosine(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b) / np.sqrt(energy(a)) / np.sqrt(energy(b))


def _width(qrs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Three logarithms: how long the steep part lasts, how blunt the complex is, and its steepest slope."""
    slope = np.abs(np.diff(qrs))
    steep = energy(slope)
    lasts = np.square(slope.sum(axis=-1)) / steep * _WIDE_QRS.step / RATE
    return np.log(lasts + 0.01), np.log(energy(detrended(qrs)) / steep) / 2, np.log(slope.max(axis=-1) + TINY)


def _p_region(windows: np.ndarray, onset: int) -> np.ndarray:
    """The stretch before the QRS complex, in means of 12 ms."""
    stop = max(onset - 2, _P_SAMPLES)
    region = windows[..., stop - _P_SAMPLES : stop]
    return detrended(region[..., 0::3] + region[..., 1::3] + region[..., 2::3]) / 3


def shape_features(beats: Aligned, lead: int, rr: Intervals) -> dict[str, np.ndarray]:
    size = np.sqrt(energy(detrended(beats.dominant[lead, QRS])))
    windows, dominant = beats.windows[:, lead] / size, beats.dominant[lead] / size
    anchors, members = beats.anchors, beats.members

    qrs, own_qrs = detrended(windows[:, QRS]), detrended(dominant[QRS])
    distance = np.log(unlikeness(qrs, own_qrs[None])[:, 0] + 0.003)
    (calm_distance,) = local_quantiles(distance, 12, 0.25)
    lasts, blunt, steepest = _width(windows[:, _WIDE_QRS])
    own_lasts, own_blunt, own_steepest = _width(dominant[_WIDE_QRS])
    st_t, own_st_t = windows[:, _ST_T], dominant[_ST_T]
    t_distance = np.log(energy(st_t - own_st_t) + 0.003)
    (calm_t_distance,) = local_quantiles(t_distance, 12, 0.25)

    # P waves are compared with those of the slowest dominant beats, which are the likeliest to be sinus.
    p = _p_region(windows, qrs_bounds(dominant[None])[0])
    lateness = (rr.before - rr.slow)[members]
    sinus = members[lateness >= min(-0.15, np.quantile(lateness, 0.8))]
    own_p = median(p[sinus])
    p_match = _cosine(p, own_p)
    p_error = energy(p - own_p)
    p_noise = median(p_error[sinus]) + 1e-5
    p_distance = np.log(p_error / p_noise + 0.3)
    p_repeats = np.maximum(_cosine(p, neighbour(p, -1)), _cosine(p, neighbour(p, -2)))
    (p_steady,) = local_quantiles(p_repeats, 15, 0.5)
    (p_present,) = local_quantiles(p_match, 15, 0.75)
    (p_calm,) = local_quantiles(p_distance, 15, 0.25)

    # What beats of the same shape do on average says more than one noisy beat.
    unlike = unlikeness(qrs, qrs[anchors])
    kin = np.exp(-unlike / np.float32(0.02 + 2 * np.exp(median(distance[members]))))
    early, pause = rr.before - rr.usual, rr.after - rr.usual
    own = np.column_stack([early, pause, p])
    company = kin.sum(axis=1)
    kin_mean = (kin @ own[anchors] + 0.3 * own) / (company + 0.3)[:, None]

    return {
        "qrs_distance": distance,
        "qrs_distance_nearby": calm_distance,
        "qrs_distance_before": neighbour(distance, -1) - calm_distance,
        "qrs_distance_after": neighbour(distance, 1) - calm_distance,
        "qrs_match": _cosine(qrs, own_qrs),
        "qrs_size": np.clip(np.log(energy(qrs)) / 2, -2, 2),
        "qrs_width": lasts,
        "qrs_width_change": lasts - own_lasts,
        "qrs_bluntness": blunt,
        "qrs_bluntness_change": np.clip(blunt - own_blunt, -2, 2),
        "qrs_slope_change": np.clip(steepest - own_steepest, -2, 2),
        "t_distance": np.minimum(t_distance - calm_t_distance, 8),
        "t_match": _cosine(st_t, own_st_t),
        "t_discordance": -np.tanh(st_t.mean(axis=1) * windows[:, QRS].mean(axis=1) * 100),
        "p_match": p_match,
        "p_distance": np.minimum(p_distance - p_calm, 8),
        "p_change": np.minimum(np.log(p_error / (energy(own_p) + p_noise) + 0.05), 6),
        "p_change_nearby": local_quantiles(p_match, 2, 0.5)[0],
        "p_steady": p_steady,
        "p_present": p_present,
        "kin_share": np.log(company / len(anchors) + 0.003),
        "kin_rr_before": np.clip(kin_mean[:, 0], -1, 1),
        "kin_rr_after": np.clip(kin_mean[:, 1], -1, 1),
        "kin_p_match": _cosine(kin_mean[:, 2:], own_p),
        **conducted_rhythm(rr, distance < np.maximum(np.log(0.1), calm_distance + 1.5)),
    }
