"""Measures of each lead's QRS complex, ST segment and T wave, and their summaries over groups of leads."""

import numpy as np

from ecgpipe.features.scales import FINE_MV, above, compressed
from ecgpipe.features.standard_leads import TWELVE_LEADS
from ecgpipe.features.twelve_lead.beat import QRS_POINTS, MedianBeat, above_chord, read

_SMALLEST_R_MV, _SMALLEST_S_MV, _CLEAR_Q_MV, _SMALLEST_QRS_MV = 0.025, 0.05, 0.04, 0.05
_LONGEST_Q_S, _LINEAR_Q_AREA_S = 0.06, 0.002
_POOR_R = compressed(0.18, FINE_MV)
_FLAT_T_SHARE, _FLAT_T_MV, _FLAT_T_SOFTNESS = 0.12, 0.1, 0.12
_ST_POINTS, _T_POINTS, _T_END_POINTS = slice(5, 8), slice(8, None), slice(-3, None)
_WIDE_S, _BLOCK_S, _LATE_R_S = 0.125, 0.115, 0.052
_EARLY_S = np.arange(0.006, 0.044, 0.002)
_BELOW_MV, _BELOW_SOFTNESS_MV = 0.01, 0.02

# The leads in which each measure is an input by itself.
_BY_LEAD = {
    "early_qrs_share": "II III aVF aVL V1 V2 V3 V6",
    "q_area": "III aVL V2",
    "early_negative": "II III aVF aVL V2 V3",
    "first_r": "V1 V2 V3",
    "qrs_onset_level": "V2 V5",
    "r_to_s": "I II aVF V1 V4 V6",
    "r_time": "aVR V1 V2 V6",
    "second_r": "V1 V2",
    "late_qrs": "II aVR V5",
    "last_qrs": "II V1 V2 V6",
    "st_level": "II aVR V1 V2 V6",
    "t_level": "I II aVR aVL V1 V2 V6",
    "t_descent": "II V6",
    "t_share": "V6",
}
_WALLS = {"inferior": "II III aVF", "anterior": "V2 V3 V4", "lateral": "I V5 V6"}
_BY_WALL = ("q_length", "r_size", "j_level", "t_trough", "t_share")
# A healthy heart has no deep Q wave in the first of these, and an upright T wave in the second.
_WITHOUT_Q, _UPRIGHT_T = "I II aVF V2 V3 V4 V5 V6", "I II V3 V4 V5 V6"


def rows(leads: str) -> list[int]:
    return [TWELVE_LEADS.index(lead) for lead in leads.split()]


_NEIGHBOURS = np.reshape(rows("II aVF  III aVF  I aVL  V1 V2  V2 V3  V3 V4  V4 V5  V5 V6"), (-1, 2))
_INJURY_POINTS = slice(2, 6)
_ELEVATION_MV, _DEPRESSION_MV = np.where(np.isin(TWELVE_LEADS, ["V2", "V3"]), 0.2, 0.1), 0.1
_SHIFT_BY_S, _SHIFT_BY_R = 0.15, 0.07


def qrs_heights(beat: MedianBeat) -> tuple[np.ndarray, np.ndarray]:
    """How far each lead's complex reaches above the baseline, and below it."""
    return np.maximum(beat.qrs.max(axis=1), 0), np.maximum(-beat.qrs.min(axis=1), 0)


def lead_measures(beat: MedianBeat) -> dict[str, np.ndarray]:
    """Each has a value for every lead."""
    qrs, st_t, t_wave, onset_s, end_s = beat.qrs, beat.st_t, beat.t_wave, beat.onset_s, beat.end_s
    times = np.linspace(0, beat.qrs_s, QRS_POINTS)
    up, down = qrs_heights(beat)
    height = up + down + _SMALLEST_QRS_MV
    q_wave = np.maximum(-qrs, 0) * (np.maximum.accumulate(qrs, axis=1) < _SMALLEST_R_MV)
    before_s = np.minimum.accumulate(qrs, axis=1) > -_SMALLEST_S_MV
    after_s = np.arange(QRS_POINTS) > qrs.argmin(axis=1)[:, None]
    upward = np.square(np.maximum(qrs, 0)) + 1e-5
    early = beat.level(onset_s + 0.008, onset_s + 0.032)
    return {
        "q_area": np.arcsinh(q_wave.sum(axis=1) * times[1] / height / _LINEAR_Q_AREA_S),
        "q_depth_share": np.sqrt(q_wave.max(axis=1) / height),
        "q_length": np.minimum(np.minimum(q_wave / _CLEAR_Q_MV, 1).sum(axis=1) * times[1], _LONGEST_Q_S),
        "qrs_onset_level": compressed(beat.level(onset_s + 0.012, onset_s + 0.012)),
        "early_qrs": compressed(early),
        "early_qrs_share": compressed(early / height),
        "early_negative": above(-read(beat.signal, onset_s + _EARLY_S), _BELOW_MV, _BELOW_SOFTNESS_MV).mean(
            axis=1
        ),
        "first_r": compressed(np.maximum(qrs * before_s, 0).max(axis=1), FINE_MV),
        "r_size": compressed(up, 0.2),
        "r_to_s": (up - down) / height,
        "r_time": upward @ times / upward.sum(axis=1),
        "second_r": compressed((qrs * after_s).max(axis=1), FINE_MV),
        "late_qrs": compressed(beat.level(end_s - 0.044, end_s - 0.036)),
        "last_qrs": compressed(beat.level(end_s - 0.032, end_s - 0.008)),
        "j_level": compressed(st_t[:, 0], FINE_MV),
        "st_level": compressed(st_t[:, _ST_POINTS].mean(axis=1), FINE_MV),
        "st_slope": compressed(st_t[:, _ST_POINTS.stop - 1] - st_t[:, 0], FINE_MV),
        "t_level": compressed(t_wave),
        "t_bulge": compressed(above_chord(st_t)[:, beat.t_peak]),
        "t_trough": compressed(st_t[:, _T_POINTS].min(axis=1), FINE_MV),
        "t_descent": compressed(t_wave - st_t[:, _T_END_POINTS].mean(axis=1), FINE_MV),
        "t_share": compressed(t_wave / height),
        "t_flat": 1 - above(t_wave, _FLAT_T_MV, _FLAT_T_SOFTNESS),
        "t_flat_for_qrs": 1 - above(t_wave / height, _FLAT_T_SHARE, _FLAT_T_SOFTNESS),
    }


def lead_inputs(beat: MedianBeat, measures: dict[str, np.ndarray]) -> dict[str, float]:
    named = {
        f"{name} {TWELVE_LEADS[row]}": measures[name][row]
        for name, leads in _BY_LEAD.items()
        for row in rows(leads)
    }
    for wall, leads in _WALLS.items():
        named |= {f"{name}_{wall}": measures[name][rows(leads)].mean() for name in _BY_WALL}

    # Disease of any wall shows in the worst lead, which spares a model from learning each wall apart.
    without_q, upright_t = rows(_WITHOUT_Q), rows(_UPRIGHT_T)
    for name in ("q_area", "q_depth_share", "q_length"):
        named[f"{name}_worst"] = measures[name][without_q].max()
    for name in ("early_qrs", "early_qrs_share", "qrs_onset_level"):
        named[f"{name}_worst"], named[f"{name}_second_worst"] = np.sort(measures[name][without_q])[:2]
    for name in ("st_level", "st_slope", "t_level", "t_bulge", "t_trough", "t_share"):
        named[f"{name}_worst"] = measures[name][upright_t].min()
    for name in ("st_level", "t_bulge", "t_flat", "t_flat_for_qrs"):
        named[f"{name}_overall"] = measures[name][upright_t].mean()
    return named | {
        "t_flat_for_qrs_worst": measures["t_flat_for_qrs"][upright_t].max(),
        # A bundle branch block makes Q waves without any infarction.
        "q_area_if_narrow": named["q_area_worst"] * (1 - above(beat.qrs_s, _WIDE_S, 0.02)),
        "inferior_q_pair": min(measures["q_area"][rows("aVF")][0], measures["q_area"][rows("II III")].max()),
        "r_growth": np.diff(measures["first_r"][rows("V1 V2 V3 V4")]).min(),
        "left_bundle_pattern": above(beat.qrs_s, _BLOCK_S, 0.015)
        * above(-named["last_qrs V1"], 0, 1)
        * above(named["r_time V6"], _LATE_R_S, 0.012),
        "poor_r_progression": 1 - above(measures["first_r"][rows("V2 V3")].min(), _POOR_R, 1),
    }


def injury_inputs(beat: MedianBeat) -> dict[str, float]:
    """The largest ST shift that two neighbouring leads share, over the usual limit for acute injury."""
    up, down = qrs_heights(beat)
    level = beat.st_t[:, _INJURY_POINTS].mean(axis=1)
    # Hypertrophy and bundle branch block shift the ST segment away from a large complex, without injury.
    elevation = (level - _SHIFT_BY_S * down) / _ELEVATION_MV
    depression = (-level - _SHIFT_BY_R * up) / _DEPRESSION_MV
    return {
        name: np.arcsinh(2 * shift[_NEIGHBOURS].min(axis=1).max())
        for name, shift in (("st_elevation", elevation), ("st_depression", depression))
    }
