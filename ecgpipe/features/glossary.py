"""Each input's plain name, unit and definition, for the report's figures and for docs/inputs.md.

Nothing that computes inputs imports this module, so rewording it retrains no model.
After a change here, run `python -m docs.refresh_inputs`.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    unit: str
    definition: str


LOG_RATIO, LOG, LOG_S, MV = "log ratio", "log", "log s", "mV, compressed"
COSINE, SHARE, NUMBER = "cosine", "share", "number"
UNITS = {
    LOG_RATIO: "The natural logarithm of a ratio. 0 means equal, and -0.22 means 20% less.",
    LOG_S: "The natural logarithm of a time in seconds.",
    LOG: "The natural logarithm of a quantity that has no unit of its own.",
    MV: "asinh(value / 0.1 mV), so that a small Q wave still counts beside a tall R wave.",
    COSINE: "The likeness of two shapes, whatever their sizes: 1 is the same, and -1 is upside down.",
    SHARE: "A part of a whole, from 0 to 1.",
}

# For each part, its inputs by their names in code, less the lead. In a name, {n} and {m} stand for any whole
# numbers, and {input} for the name of another input, whose {unit} and {definition} the term can repeat.
# fmt: off
GLOSSARY: dict[str, dict[str, Term]] = {
    "raw": {
        "{n} ms": Term("Signal at {n} ms", "mV",
            "The signal at this time from the R peak, less the median of the beat's window."),
    },
    "rhythm": {
        "rr": Term("RR interval", LOG_S,
            "The time since the beat before."),
        "rr_before": Term("RR before, against usual", LOG_RATIO,
            "The interval before the beat over the usual nearby interval. It is negative for a premature beat."),
        "rr_after": Term("RR after, against usual", LOG_RATIO,
            "The interval after the beat over the usual nearby interval. It is positive before a pause."),
        "rr_earlier": Term("Previous RR, against usual", LOG_RATIO,
            "The interval before the previous beat over the usual nearby interval."),
        "rr_to_recent": Term("RR against the last few", LOG_RATIO,
            "The interval before the beat over the median of the five intervals before that."),
        "rr_to_long_term": Term("RR against the long term", LOG_RATIO,
            "The interval before the beat over the usual interval of the surrounding 400 beats."),
        "rr_to_slow": Term("RR against the slowest", LOG_RATIO,
            "The interval before the beat over the 90th percentile of the surrounding 41 intervals."),
        "rr_to_fast": Term("RR against the fastest", LOG_RATIO,
            "The interval before the beat over the 10th percentile of the surrounding 41 intervals."),
        "rr_surprise": Term("Prematurity for this rhythm", NUMBER,
            "How early or late the beat is, in multiples of the typical change between intervals, compressed."),
        "rr_calmest": Term("Least RR irregularity", LOG,
            "The lower quartile of the changes between successive intervals, over 41 beats."),
        "rr_irregularity": Term("RR irregularity", LOG,
            "The median change between successive intervals, over 41 beats."),
        "rr_patternless": Term("RR irregularity with no pattern", LOG,
            "How far intervals lie from the closest of the three before: high in fibrillation, low in bigeminy."),
    },
    "shape": {
        "qrs_distance": Term("QRS unlikeness", LOG,
            "The squared difference between this QRS complex and the dominant beat's, relative to their sizes."),
        "qrs_distance_nearby": Term("QRS unlikeness nearby", LOG,
            "The lower quartile of QRS unlikeness over 25 beats, which rises with noise."),
        "qrs_distance_before": Term("Previous QRS unlikeness", LOG_RATIO,
            "The previous beat's QRS unlikeness over the nearby level."),
        "qrs_distance_after": Term("Next QRS unlikeness", LOG_RATIO,
            "The next beat's QRS unlikeness over the nearby level."),
        "qrs_match": Term("QRS likeness", COSINE,
            "How closely the QRS complex has the shape of the dominant beat's."),
        "qrs_size": Term("QRS size", LOG_RATIO,
            "The root mean square of the QRS complex over the dominant beat's."),
        "qrs_width": Term("QRS width", LOG_S,
            "How long the steep part of the QRS complex lasts."),
        "qrs_width_change": Term("QRS widening", LOG_RATIO,
            "The QRS width over the dominant beat's."),
        "qrs_bluntness": Term("QRS bluntness", LOG,
            "The size of the QRS complex over the size of its slopes. It is high for a broad, slurred complex."),
        "qrs_bluntness_change": Term("QRS blunting", LOG_RATIO,
            "The QRS bluntness over the dominant beat's."),
        "qrs_slope_change": Term("QRS steepness", LOG_RATIO,
            "The steepest slope of the QRS complex over the dominant beat's."),
        "t_distance": Term("ST-T unlikeness", LOG_RATIO,
            "The squared difference from the dominant beat's ST segment and T wave, over its nearby level."),
        "t_match": Term("ST-T likeness", COSINE,
            "How closely the ST segment and T wave have the shape of the dominant beat's."),
        "t_discordance": Term("T wave discordance", NUMBER,
            "Near 1 if the T wave points against the QRS complex, and near -1 if it points the same way."),
        "p_match": Term("P wave likeness", COSINE,
            "How closely the stretch before the QRS complex has the shape of the sinus P wave."),
        "p_distance": Term("P wave unlikeness", LOG_RATIO,
            "The squared difference from the sinus P wave, over its nearby level."),
        "p_change": Term("P wave change", LOG_RATIO,
            "The squared difference from the sinus P wave, over the squared size of that wave."),
        "p_change_nearby": Term("P wave likeness nearby", COSINE,
            "The median P wave likeness over five beats."),
        "p_steady": Term("P wave steadiness", COSINE,
            "How closely P waves repeat one of the two before them, over 31 beats. It is low in fibrillation."),
        "p_present": Term("P wave presence", COSINE,
            "The upper quartile of P wave likeness over 31 beats."),
        "kin_share": Term("Share of similar beats", LOG,
            "The share of the recording's beats that have this QRS shape."),
        "kin_rr_before": Term("RR before similar beats", LOG_RATIO,
            "The mean of `rr_before` over the beats that have this QRS shape."),
        "kin_rr_after": Term("RR after similar beats", LOG_RATIO,
            "The mean of `rr_after` over the beats that have this QRS shape."),
        "kin_p_match": Term("P wave of similar beats", COSINE,
            "The likeness to the sinus P wave of the mean P wave of the beats that have this QRS shape."),
        "rr_to_conducted": Term("RR against dominant beats", LOG_RATIO,
            "The interval before the beat over the median nearby interval between two dominant beats."),
        "rr_to_slow_conducted": Term("RR against slow dominant beats", LOG_RATIO,
            "The interval before the beat over the longer nearby intervals between two dominant beats."),
        "conducted_irregularity": Term("Irregularity of dominant beats", LOG,
            "The typical change between successive intervals that lie between two dominant beats."),
    },
    "context": {
        "rr_to_past_sinus": Term("RR against the sinus rhythm so far", NUMBER,
            "The interval before the beat against a level that follows drift and holds through a run, compressed."),
        "rr_to_future_sinus": Term("RR against the sinus rhythm to come", NUMBER,
            "The same, with the level followed backwards in time."),
        "rr_to_current": Term("RR before, against current", NUMBER,
            "The interval before the beat against the median of five intervals between dominant beats, compressed."),
        "rr_after_to_current": Term("RR after, against current", NUMBER,
            "The interval after the beat against that median, compressed."),
        "rr_step": Term("Change of RR", NUMBER,
            "The interval before the beat against the interval before that, compressed."),
        "rr_pause_surprise": Term("Pause for this rhythm", NUMBER,
            "How much the next interval lengthens, in multiples of a small change of nearby ones, compressed."),
        "rr_large_steps": Term("Large RR changes", LOG,
            "The upper quartile of the changes between 17 intervals of dominant beats."),
        "rr_steady_share": Term("Share of steady intervals", SHARE,
            "The share of nearby intervals that lie within 5% of the interval before."),
        "rr_before_measured": Term("RR before is measured", NUMBER,
            "1, or 0 if the interval before the beat touches unreadable signal or the recording's start."),
        "rr_after_measured": Term("RR after is measured", NUMBER,
            "1, or 0 if the interval after the beat touches unreadable signal or the recording's end."),
        "normal_share": Term("Share of normal beats nearby", SHARE,
            "The share of nearby beats that are on time and of the dominant shape. Their mean is the local template."),
        "dominant_share": Term("Share of dominant beats nearby", SHARE,
            "The share of nearby beats that have the dominant shape, early or not."),
        "p_surprise": Term("P wave surprise", LOG_RATIO,
            "The P wave's squared difference from the local template, over that of nearby normal beats."),
        "p_noise": Term("P wave noise", LOG,
            "The squared difference of nearby normal beats' P waves from the local template."),
        "p_clarity": Term("P wave clarity", LOG_RATIO,
            "The squared size of the local template's P wave over the P wave noise."),
        "p_size": Term("P wave size", LOG_RATIO,
            "The squared slopes before the QRS complex, less the previous T wave, over the local template's."),
        "p_error": Term("P wave difference", LOG_RATIO,
            "The squared difference from the local template where that has its P wave, over the wave's squared size."),
        "p_match_nearby": Term("P wave likeness of normal beats", COSINE,
            "How closely nearby normal beats repeat the local template's P wave. It is low in fibrillation and noise."),
        "p_match_before": Term("P wave likeness to the previous", COSINE,
            "How closely the P wave has the shape of the previous beat's."),
        "qrs_slope_distance": Term("QRS unlikeness of slopes", LOG,
            "How far the slopes of the QRS complex differ in shape from the local template's."),
        "qrs_curve_distance": Term("QRS unlikeness of curvature", LOG,
            "The same for the curvature, which slow artefact hardly changes."),
        "qrs_normal_part": Term("Normal part of the QRS", NUMBER,
            "How much of the local template's curvature the QRS complex holds: near 1 if artefact lies over it."),
        "qrs_start_change": Term("Change of the QRS start", LOG_RATIO,
            "The squared difference of slopes from the local template before the R peak, over the template's slopes."),
        "qrs_end_change": Term("Change of the QRS end", LOG_RATIO,
            "The same from 40 to 140 ms after the R peak."),
        "qrs_noise": Term("QRS noise", LOG_RATIO,
            "The same over the whole QRS complex, for nearby normal beats."),
        "noise_before": Term("Disturbance before the beat", LOG_RATIO,
            "The squared difference from the local template before the QRS complex, over that of nearby normal beats."),
        "t_surprise": Term("ST-T surprise", LOG_RATIO,
            "The same for the ST segment and T wave."),
        "t_noise": Term("ST-T noise", LOG,
            "The squared difference of nearby normal beats' ST segments and T waves from the local template."),
        "noise_previous_beat": Term("Disturbance of the previous beat", LOG_RATIO,
            "The previous beat's ST-T difference from the local template, over the ST-T noise."),
        "noise_next_beat": Term("Disturbance of the next beat", LOG_RATIO,
            "The difference from the local template before the next QRS complex, over that of nearby normal beats."),
        "slopes_before": Term("Slopes before the beat", LOG_RATIO,
            "The squared slopes from 280 to 110 ms before the R peak, over those of the QRS complex."),
        "curves_before": Term("Curvature before the beat", LOG_RATIO,
            "The same for the curvature, which muscle noise raises."),
        "baseline_shift": Term("Baseline shift", LOG_RATIO,
            "The squared change of level across the beat, over the squared slopes of the QRS complex."),
        "t_follows_qrs": Term("T change follows QRS change", NUMBER,
            "Near 1 if QRS complex and T wave leave the template to one side, as in artefact; near -1 if they part."),
        "beat_distance": Term("Beat unlikeness", LOG,
            "The squared difference of QRS complex and T wave from the dominant beat's, relative to their sizes."),
        "twin_gain": Term("Likeness to another odd beat", LOG_RATIO,
            "The unlikeness to the closest of the 96 oddest beats, over the beat unlikeness. It is at most 0."),
        "twin_rr_before": Term("RR before that odd beat", LOG_RATIO,
            "That closest odd beat's `rr_before`, or 0 if it is hardly closer than the dominant beat."),
        "tachycardia_onset": Term("Abrupt tachycardia", LOG_RATIO,
            "In a tachycardia that started within three beats, the interval before it over the present one; else 0."),
        "cut_at_start": Term("Cut off by the start", SHARE,
            "The share of the 200 ms before the R peak that lies before the recording."),
        "cut_at_end": Term("Cut off by the end", SHARE,
            "The share of the 200 ms after the R peak that lies after the recording."),
    },
    "waves": {
        "q_depth": Term("Q depth", MV,
            "The lowest point of the QRS complex before any R wave. Levels are measured from the QRS onset."),
        "q_duration": Term("Q duration", "s",
            "How long the Q wave stays deeper than 0.03 mV, up to 0.06 s."),
        "q_share": Term("Q share of the QRS", NUMBER,
            "The square root of the Q depth over the whole height of the QRS complex."),
        "r_height": Term("R height", MV,
            "The highest point of the QRS complex."),
        "s_depth": Term("S depth", MV,
            "The lowest point of the QRS complex after the R wave begins."),
        "qrs_mean": Term("Mean QRS level", MV,
            "The mean of the QRS complex, which is positive where the heart's axis points towards the lead."),
        "qrs_at_{n}_ms": Term("QRS level at {n} ms", MV,
            "The level at this time after the QRS onset."),
        "qrs_last_20_ms": Term("Terminal QRS level", MV,
            "The level within the last 20 ms of the QRS complex."),
        "upward_time": Term("Time of the R wave", "s",
            "The time from the QRS onset to the centre of the complex's upward part."),
        "downward_time": Term("Time of the Q or S wave", "s",
            "The time from the QRS onset to the centre of the complex's downward part."),
        "qrs_duration": Term("QRS duration", LOG_S,
            "The duration of the dominant beat's QRS complex, over all leads together."),
        "st_at_j": Term("ST level at the J point", MV,
            "Twice the level just after the QRS complex ends."),
        "st_at_60_ms": Term("ST level at J + 60 ms", MV,
            "Twice the level 60 ms after the QRS complex ends."),
        "t_highest": Term("T wave's highest point", MV,
            "The highest level from 80 ms after the QRS complex to 400 ms after the R peak."),
        "t_lowest": Term("T wave's lowest point", MV,
            "Twice the lowest level in that stretch. It is negative for an inverted T wave."),
        "p_height": Term("P height", MV,
            "Twice the range of the signal from 180 ms to 20 ms before the QRS onset."),
    },
    "spectrum": {
        "qrs_{n}_to_{m}_hz": Term("QRS power at {n} to {m} Hz", "log mV²",
            "The power of the QRS complex's slope in this band, steadied over 41 beats."),
        "st_t_{n}_to_{m}_hz": Term("ST-T power at {n} to {m} Hz", "log mV²",
            "The power of the slope in this band from 120 ms to 520 ms after the R peak, steadied likewise."),
    },
}
# fmt: on

_RAW_NAME = re.compile(r"(?:(?P<lead>.*) )?(?P<code>[+-]\d+ ms)", re.DOTALL)
_PLACEHOLDERS = {"n": r"[+-]?\d+", "m": r"\d+", "input": r"\S+"}


def split_lead(name: str) -> tuple[str, str | None]:
    """An input's name less its lead, and the lead: `q_depth V2` and `II +120 ms` have one."""
    if raw := _RAW_NAME.fullmatch(name):
        return raw["code"], raw["lead"]
    code, _, lead = name.partition(" ")
    return code, lead or None


def look_up(name: str, parts: Iterable[str] = ()) -> Term | None:
    """The term of an input, with the lead in its name. Where parts share a name, those in `parts` go first."""
    code, lead = split_lead(name)
    term = _term(code, (*(part for part in parts if part in GLOSSARY), *GLOSSARY))
    return term._replace(name=f"{term.name} in {lead}") if term and lead else term


@cache
def _term(code: str, parts: tuple[str, ...]) -> Term | None:
    entries = [entry for part in parts for entry in GLOSSARY[part].items()]
    for key, term in sorted(entries, key=lambda entry: entry[0] != code):
        if match := re.fullmatch(_pattern(key), code):
            fields = match.groupdict()
            if "input" in fields:
                if not (inner := _term(fields["input"], parts)):
                    continue
                fields |= {"input": inner.name, "unit": inner.unit, "definition": inner.definition}
            return Term(*(text.format(**fields) for text in term))
    return None


def _pattern(key: str) -> str:
    return key.format(**{field: f"(?P<{field}>{pattern})" for field, pattern in _PLACEHOLDERS.items()})
