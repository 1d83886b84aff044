"""The strongest evidence in a strip of premature beats, and of beats of another shape.

One such beat makes a rhythm abnormal, so these are extremes over the beats. Each comes with what
tells it from an artefact: a second case, a pause that follows, or clean beats on either side.
"""

import numpy as np

from ecgpipe.beats.windows import energy
from ecgpipe.features.scales import fisher, rr_change
from ecgpipe.features.strip.beats import StripBeats, normalised, products
from ecgpipe.features.strip.intervals import StripIntervals
from ecgpipe.features.strip.masked import largest, mean, median, quantiles, shifted
from ecgpipe.features.strip.noise import Noise
from ecgpipe.features.strip.waves import Waves

# The intervals on either side of a false detection add up to one usual interval, and a true beat's to two.
_TRUE_BEAT_SPAN = 0.3
_CLEAN_DISTANCE, _CLEAN_MARGIN = np.log(0.05), 0.7
_STEP_FLOOR = 0.015
_FULL_PAUSE = 0.3  # A log ratio of intervals, beyond which a longer pause proves no more.
_PAUSE_WEIGHT = 3  # What a log ratio of intervals is worth against a log ratio of QRS distances.
_P_ERROR_FLOOR = 1e-4


def _ranked(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{name}_{rank + 1}": value for rank, value in enumerate(values)}


def _either_side(values: np.ndarray) -> np.ndarray:
    return np.maximum(shifted(values, -1), shifted(values, 1))


def _of_highest(score: np.ndarray, chosen: np.ndarray, named: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The values of the chosen beat that scores highest."""
    beat = np.arange(len(score))[:, None], np.where(chosen, score, -np.inf).argmax(axis=1)[:, None]
    return {name: values[beat] for name, values in named.items()}


def ectopy_inputs(
    beats: StripBeats, intervals: StripIntervals, waves: Waves, noise: Noise
) -> dict[str, np.ndarray]:
    readable, dominant = beats.readable, beats.dominant
    rr, known, nn = intervals.rr, intervals.known, intervals.nn
    after, timed = shifted(rr, 1), known & shifted(known, 1)
    early, pause, rebound = intervals.usual - rr, after - intervals.usual, after - rr
    true_beat = readable & (np.logaddexp(rr, after) - intervals.usual > _TRUE_BEAT_SPAN)
    conducted = true_beat & known & dominant & shifted(dominant, -1)
    after_nn = conducted & shifted(nn, -1)
    clean_limit = np.maximum(_CLEAN_DISTANCE, quantiles(beats.distance, readable, 0.25)[0] + _CLEAN_MARGIN)
    among_clean = ~_either_side(~readable | (beats.distance > clean_limit)) & (beats.distance <= clean_limit)
    between_dominant = timed & shifted(dominant, -1) & shifted(dominant, 1)
    shortening = np.minimum(shifted(rr, -1), shifted(rr, -2)) - rr

    odd = readable & ~dominant
    oddness = beats.distance - median(beats.distance, readable)
    oddness_nearby = _either_side(oddness)
    ventricular = np.clip(rebound / _FULL_PAUSE, 0, 1) * (oddness - np.maximum(oddness_nearby, 0))
    shapes = normalised(beats.cores) * odd[..., None]
    twin = (products(shapes, shapes) * ~np.eye(rr.shape[1], dtype=bool)).max(axis=2)
    p_error = np.log(energy(waves.p_waves["p"] - waves.usual_p("p")) + _P_ERROR_FLOOR) / 2
    timing = np.clip(early, 0, _FULL_PAUSE) + np.clip(pause, 0, _FULL_PAUSE)

    return {
        "other_intervals": np.sqrt(
            mean(~(nn & dominant & shifted(dominant, -1)), shifted(np.ones_like(nn), -1))
        ),
        **_ranked("rr_drop", rr_change(largest(shifted(rr, -1) - rr, after_nn, 2))),
        "rr_drop_surprise": np.arcsinh(largest(shortening, after_nn, 1)[0] / (intervals.step + _STEP_FLOOR)),
        "third_earliest": rr_change(largest(early, conducted, 3)[2]),
        **_ranked("rr_rebound", rr_change(largest(rebound, conducted & shifted(nn, 1) & among_clean, 2))),
        **_ranked("early_with_pause", rr_change(largest(np.minimum(early, pause), between_dominant, 2))),
        "odd_beat_rebound": rr_change(largest(rebound, odd & timed & true_beat, 1)[0]),
        "odd_beat_twin": fisher(largest(twin, odd, 1)[0]),
        "ventricular_evidence": np.arcsinh(largest(ventricular, timed & true_beat, 1)[0]),
        **_of_highest(
            early + np.minimum(pause, _FULL_PAUSE),
            known & true_beat,
            {
                "earliest_beat_prematurity": rr_change(early),
                "earliest_beat_p_change": median(waves.p_match, dominant) - waves.p_match,
                "earliest_beat_p_error": np.arcsinh(p_error - median(p_error, dominant)),
                "earliest_beat_neighbours": oddness_nearby,
            },
        ),
        **_of_highest(
            oddness - oddness_nearby / 2 + _PAUSE_WEIGHT * timing,
            true_beat,
            {
                "oddest_beat_prematurity": rr_change(early),
                "oddest_beat_neighbours": oddness_nearby,
                "oddest_beat_noise": np.maximum(noise.before, noise.after),
            },
        ),
    }
