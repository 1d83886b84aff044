"""Refuse leads whose scale, polarity or order no heart would give.

A model that reads amplitudes takes such a mistake for disease. Each rule looks at the mean beat, and applies
whenever the leads that it needs are present. The limits were set on folds 1 to 8 of PTB-XL, so that hardly any
true ECG is refused.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ecgpipe.beats.windows import TINY, cut, detrended, energy, median
from ecgpipe.errors import InputError
from ecgpipe.features.qrs_width import qrs_durations
from ecgpipe.features.standard_leads import CHEST_LEADS, LIMB_LEADS, standard_rows

# The mean beat has a value every 10 ms. These are its columns.
_SPAN_S, _LENGTH, _CUTOFF_HZ = (-0.28, 0.4), 69, 25.0
_BEFORE_QRS, _P_WAVE, _BASELINE, _QRS = slice(2, 22), slice(5, 15), slice(18, 21), slice(20, 38)
_T_WAVE = slice(46, 60)
_FEW_BEATS, _MOST_BEATS = 4, 40
_PREMATURE = 0.85

# The height of the QRS complex in the tallest lead, in mV.
_HEIGHT_MV = (0.02, 25.0)
_HEIGHT_WITH_CHEST_LEADS_MV = (0.3, 10.0)
_CLEAR_P_WAVE, _CLEAR_T_WAVE = 0.005, 0.03  # As shares of that height.
# What each sign counts for, beside the direction of the QRS complex.
_P_WAVE_WEIGHT, _T_WAVE_WEIGHT, _R_BEFORE_S_WEIGHT, _LIKENESS_WEIGHT = 0.5, 0.3, 0.3, 2.0
# The limit of each rule.
_IDENTICAL = 1e-6
_BROKEN_LAW = 0.25  # What the limb leads' laws leave unexplained, as a share of the largest of them.
_SILENT_LIMB_LEAD = 0.05
_INVERTED = -0.9
_ARMS_SWAPPED = -1.0
_ARM_AND_LEG_SWAPPED = -2.4
_CHEST_REVERSED = 0.9
_TELLING_LEAD_I = 0.1  # A swap of the arms hardly changes a lead I with less than this share of II's energy.
_WIDE_S = 0.14


def require_plausible(
    signal: np.ndarray, fs: float, peaks: np.ndarray, leads: Sequence[str], in_millivolts: bool
) -> None:
    """Raises InputError, which names the likely mistake. `peaks` are the readable beats."""
    if not len(peaks):
        return
    if len(peaks) > _FEW_BEATS:  # A premature beat may be ventricular, and point anywhere.
        intervals = np.diff(peaks)
        peaks = peaks[1:][intervals > _PREMATURE * np.median(intervals)]
    beats = cut(signal, fs, peaks[:: 1 + len(peaks) // _MOST_BEATS], _SPAN_S, _LENGTH, _CUTOFF_HZ)
    beat = detrended(beats.mean(axis=0)).astype(np.float64)
    height = float(median(np.ptp(beats[..., _QRS], axis=2)).max())
    named = {name: beat[row] / (height + TINY) for name, row in standard_rows(tuple(leads)).items()}
    mistake = _wrong_scale(height, named) if in_millivolts else None
    if mistake := mistake or _wrong_lead_set(named):
        raise InputError(mistake)
    if mistake := _misplaced_limbs(named) or _misplaced_chest(named):
        # In bundle branch block or pacing the complex may truly point anywhere.
        (width_s,) = qrs_durations(signal, fs, peaks, np.array([[0, len(peaks)]]))
        if not width_s >= _WIDE_S:
            raise InputError(mistake)


def _wrong_scale(height_mv: float, beat: dict[str, np.ndarray]) -> str | None:
    least, most = _HEIGHT_WITH_CHEST_LEADS_MV if beat.keys() >= set(CHEST_LEADS) else _HEIGHT_MV
    if least <= height_mv <= most:
        return None
    cause = "in µV or converter counts and were read as mV"
    if height_mv < least:
        cause = "in mV and were read as µV, or in V and were read as mV"
    return (
        f"The tallest QRS complex is {height_mv:,.3g} mV high, where {least:g} to {most:g} mV is plausible. "
        f"The unit or the gain seems wrong: perhaps the values are {cause}."
    )


def _wrong_lead_set(beat: dict[str, np.ndarray]) -> str | None:
    size = {name: np.sqrt(energy(wave)) for name, wave in beat.items()}
    if beat.keys() >= {"I", "II"}:
        bipolar = {"I": size["I"], "II": size["II"], "III": np.sqrt(energy(beat["II"] - beat["I"]))}
        largest, smallest = max(bipolar.values()), min(bipolar, key=bipolar.__getitem__)
        if bipolar[smallest] < _SILENT_LIMB_LEAD * largest and len(beat) > 2:
            return f"Lead {smallest} is nearly flat. The right leg's electrode seems swapped with another."
        for name, (of_i, of_ii) in LIMB_LEADS.items():
            expected = of_i * beat["I"] + of_ii * beat["II"]
            if name in beat and np.sqrt(energy(beat[name] - expected)) > _BROKEN_LAW * largest:
                return (
                    f"Lead {name} does not follow from leads I and II, as every limb lead must. "
                    "The leads seem to be named in the wrong order, or one is inverted or has another gain."
                )
    for first, second in combinations([name for name in beat if name in CHEST_LEADS], 2):
        if energy(beat[first] - beat[second]) < _IDENTICAL * size[first] ** 2:
            return f"Leads {first} and {second} hold the same signal. One seems to be a copy of the other."
    return None


def _likeness(a: np.ndarray, b: np.ndarray) -> float:
    return float(a @ b / np.sqrt(energy(a) * energy(b)))


def _upright(wave: np.ndarray) -> float:
    """Positive if the waves point up, as they do in a lead on the left, and as negative if it is inverted."""
    level = wave - wave[_BASELINE].mean()
    qrs = level[_QRS]
    return float(
        (qrs.max() + qrs.min()) / (np.ptp(qrs) + TINY)
        + _P_WAVE_WEIGHT * np.tanh(detrended(wave[_BEFORE_QRS])[_P_WAVE].mean() / _CLEAR_P_WAVE)
        + _T_WAVE_WEIGHT * np.tanh(level[_T_WAVE].mean() / _CLEAR_T_WAVE)
        + _R_BEFORE_S_WEIGHT * np.sign(qrs.argmin() - qrs.argmax())
    )


def _misplaced_limbs(beat: dict[str, np.ndarray]) -> str | None:
    """Leads I, II, V5 and V6 all look at the heart from the left, so they are upright and alike."""
    if not beat.keys() >= {"I", "II", "V5", "V6"}:
        return None
    one, two, six = beat["I"], beat["II"], beat["V6"]
    up_one, up_two, up_five, up_six = (_upright(beat[name]) for name in ("I", "II", "V5", "V6"))
    if up_one + up_five + up_six < _INVERTED:
        return "Leads I, V5 and V6 point down. The signal seems inverted: multiply it by -1."
    # Each of these swaps disturbs both leads, so the worse one names it.
    arms = up_one + _LIKENESS_WEIGHT * _likeness(one, six)
    arm_and_leg = up_two + _LIKENESS_WEIGHT * _likeness(two, six)
    if arm_and_leg < min(arms, _ARM_AND_LEG_SWAPPED):
        return "Lead II is upside down beside V6. The right arm's and left leg's electrodes seem swapped."
    if arms < _ARMS_SWAPPED and energy(one) > _TELLING_LEAD_I * energy(two):
        return (
            "Lead I is upside down beside V6. The arm electrodes seem swapped, "
            "unless the heart lies on the right."
        )
    return None


def _misplaced_chest(beat: dict[str, np.ndarray]) -> str | None:
    """From V1 to V6 the beat comes to resemble the left limb leads."""
    if not beat.keys() >= {"I", "II", *CHEST_LEADS}:
        return None
    left = beat["I"] + beat["II"]
    if _likeness(left, beat["V1"]) - _likeness(left, beat["V6"]) > _CHEST_REVERSED:
        return "V1 looks like V6 should, and V6 like V1. The chest leads seem to be in reverse order."
    return None
