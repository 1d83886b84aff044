"""Measures of the whole heart: intervals, the electrical axis, the vectorcardiogram and voltage criteria."""

import numpy as np

from ecgpipe.beats.windows import TINY
from ecgpipe.features.scales import above, compressed, excess
from ecgpipe.features.standard_leads import TWELVE_LEADS
from ecgpipe.features.twelve_lead.beat import QRS_POINTS, MedianBeat
from ecgpipe.features.twelve_lead.leads import qrs_heights, rows

# Frank's X (left), Y (down) and Z (back) from these leads: Kors et al., Eur Heart J 11(12), 1990.
_KORS_LEADS = rows("I II V1 V2 V3 V4 V5 V6")
_KORS = np.array(
    [
        [0.38, -0.07, -0.13, 0.05, -0.01, 0.14, 0.06, 0.54],
        [-0.07, 0.93, 0.06, -0.02, -0.05, 0.06, -0.17, 0.13],
        [0.11, -0.23, -0.43, -0.06, -0.14, -0.20, -0.11, 0.31],
    ]
)
_FAINT_MV = 0.02
_WIDE_S = 0.105
_USUAL_AXIS, _LEFT_AXIS, _RIGHT_AXIS, _AXIS_SOFTNESS = np.radians([35, -25, 95, 20])
_J_POINTS = slice(6)


def _angle(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.arccos(np.clip(a @ b / np.sqrt((a @ a) * (b @ b) + TINY), -1, 1)))


def _roundness(wave: np.ndarray) -> float:
    """The width of the loop that the leads trace, over its length."""
    length, width = np.sqrt(np.abs(np.linalg.eigvalsh(wave @ wave.T)[:-3:-1])) + _FAINT_MV
    return float(np.log(width / length))


def interval_inputs(beat: MedianBeat) -> dict[str, float]:
    times = np.linspace(0, beat.qrs_s, QRS_POINTS)
    power = np.square(beat.qrs).sum(axis=0) + TINY
    centre = power @ times / power.sum()
    speed = np.linalg.norm(np.diff(beat.qrs), axis=0) + TINY
    return {
        "usual_rr": np.log(beat.rr_s),
        "qrs_length": np.log(beat.qrs_s),
        "qrs_prolonged": excess(beat.qrs_s, _WIDE_S, 0.006),
        "qrs_spread": np.log(power @ np.square(times - centre) / power.sum() + 1e-6) / 2,
        "qrs_moving_time": np.log(speed.sum() ** 2 / (speed @ speed) * times[1]),
        "time_to_t_peak": np.log((beat.t_peak_s - beat.onset_s) / beat.rr_s ** (1 / 3)),
    }


def vector_inputs(beat: MedianBeat) -> dict[str, float]:
    qrs, st_t = _KORS @ beat.qrs[_KORS_LEADS], _KORS @ beat.st_t[_KORS_LEADS]
    vectors = {
        "early": qrs[:, QRS_POINTS // 12 : QRS_POINTS // 3].mean(axis=1),
        "peak": qrs[:, np.square(qrs).sum(axis=0).argmax()],
        "late": qrs[:, -QRS_POINTS // 3 :].mean(axis=1),
        "t": st_t[:, beat.t_peak],
    }
    named = {}
    for name, vector in vectors.items():
        size = np.linalg.norm(vector) + _FAINT_MV
        named[f"{name}_vector"] = np.log(size)
        named |= {
            f"{name}_vector_{way}": part / size
            for way, part in zip(("left", "down", "back"), vector, strict=True)
        }

    lead_i, lead_avf = beat.qrs[rows("I aVF")].mean(axis=1)
    # The angle wraps round opposite the usual axis, where few hearts lie. aVF shows only √3/2 of the vector.
    axis = _USUAL_AXIS + np.angle(complex(lead_i, lead_avf * 2 / 3**0.5) * np.exp(-1j * _USUAL_AXIS))
    return named | {
        "qrs_axis": axis,
        "left_axis": 1 - above(axis, _LEFT_AXIS, _AXIS_SOFTNESS),
        "right_axis": above(axis, _RIGHT_AXIS, _AXIS_SOFTNESS),
        "mean_qrs_t_angle": _angle(qrs.mean(axis=1), vectors["t"]),
        "peak_qrs_t_angle": _angle(vectors["peak"], vectors["t"]),
        "st_vector": np.log(np.linalg.norm(st_t[:, _J_POINTS].mean(axis=1)) + _FAINT_MV),
        "qrs_loop_roundness": _roundness(beat.qrs),
        "t_loop_roundness": _roundness(beat.st_t),
    }


def voltage_inputs(beat: MedianBeat, t_flat: np.ndarray) -> dict[str, float]:
    """Each criterion of hypertrophy is a voltage over the usual limit for it, in mV."""
    up, down = qrs_heights(beat)
    r, s = (dict(zip(TWELVE_LEADS, heights, strict=True)) for heights in (up, down))
    chest, left_chest = rows("V1 V2 V3 V4 V5 V6"), rows("V4 V5 V6")
    left = {
        "sokolow_lyon": (s["V1"] + max(r["V5"], r["V6"])) / 3.5,
        "cornell": (r["aVL"] + s["V3"]) / 2.4,
        "lewis": (r["I"] + s["III"] - r["III"] - s["I"]) / 1.7,
        "chest_voltage": (up[chest].max() + down[chest].max()) / 4.5,
        "left_chest_r": up[left_chest].max() / 2.6,
        "avl_r": r["aVL"] / 1.1,
    }
    highest = max(left.values())
    high = excess(highest, 0.9, 0.1)
    criteria = left | {
        "highest_voltage": highest,
        "v6_voltage": (r["V6"] + s["V6"]) / 2.2,
        "right_sokolow_lyon": (r["V1"] + max(s["V5"], s["V6"])) / 1.05,
    }
    return {name: compressed(ratio, 1) for name, ratio in criteria.items()} | {
        "high_voltage": high,
        "high_sokolow_lyon": excess(left["sokolow_lyon"], 0.8, 0.1),
        "strain": high * t_flat[left_chest].max(),
        "limb_voltage": np.log((up + down)[rows("I II III")].max() + _FAINT_MV),
    }
