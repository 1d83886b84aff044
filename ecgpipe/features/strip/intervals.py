"""The heart rate of a strip, and how regular its RR intervals are."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ecgpipe.features.scales import above, floored_log
from ecgpipe.features.strip.beats import StripBeats
from ecgpipe.features.strip.masked import mean, median, or_else, quantiles, shifted

_SHORTEST_S, _LONGEST_S, _ASSUMED_S = 0.2, 3.0, 0.8
_TACHYCARDIA, _FAST_RUN, _BRADYCARDIA = np.log(60 / 100), np.log(60 / 110), np.log(60 / 50)
_FEWEST_NN = 3
_USUAL_BEATS, _RUN_BEATS = 9, 5
_IRREGULAR_STEP = np.log(0.08)
_ENTROPY_TOLERANCE = 0.06
_RAREST_MATCH = 0.003  # Keeps the entropy finite when no two intervals are alike.
_LARGEST_EXPONENT = 20  # Smaller likenesses than exp(-20) would only slow the arithmetic.
_STEADY_VARIANCE = 1e-4  # That of intervals which vary by 1%. Below it, their pattern means nothing.


@dataclass(frozen=True)
class StripIntervals:
    """The interval before each beat. All are logarithms, and all but `median` are relative to that."""

    median: np.ndarray
    """The median NN interval."""
    rr: np.ndarray
    """Zero where it is not known."""
    known: np.ndarray
    nn: np.ndarray
    """Whether the interval lies between two dominant beats, so that no ventricular beat or artefact made it."""
    usual: np.ndarray
    """The median of the nearby NN intervals."""
    step: np.ndarray
    """The median change from one NN interval to the next."""

    @property
    def irregular(self) -> np.ndarray:
        return above(floored_log(self.step), _IRREGULAR_STEP, 2 / 3)


@lru_cache(maxsize=1024)
def _neighbours(beats: int, width: int) -> np.ndarray:
    """A row of `width` places around each beat, mirrored at the ends."""
    last = beats - 1
    places = np.abs(np.arange(beats)[:, None] + np.arange(width) - width // 2)
    return np.abs(last - np.abs(last - places)).clip(max=last)


def _running_median(values: np.ndarray, width: int) -> np.ndarray:
    nearby = values.take(_neighbours(values.shape[1], width), axis=1)
    nearby.sort()
    return nearby[..., width // 2]


def _steps(rr: np.ndarray, lag: int = 1) -> np.ndarray:
    return np.abs(rr - shifted(rr, -lag))


def _pairs(chosen: np.ndarray) -> np.ndarray:
    return chosen & shifted(chosen, -1)


def measure_intervals(beats: StripBeats, clean: np.ndarray) -> StripIntervals:
    """`clean` says that the signal since the beat before is readable. If none is, every interval counts."""
    rr = np.log(np.clip(beats.times - shifted(beats.times, -1), _SHORTEST_S, _LONGEST_S), dtype=np.float32)
    has_interval = shifted(np.ones_like(clean), -1)
    known = or_else(clean & has_interval, has_interval)
    nn = or_else(known & _pairs(beats.dominant), known, _FEWEST_NN)
    middle = median(rr, nn) if rr.shape[1] > 1 else np.full_like(rr, np.log(_ASSUMED_S))
    rr = (rr - middle) * known
    usual = _running_median(rr * nn, _USUAL_BEATS)
    return StripIntervals(middle, rr, known, nn, usual, median(_steps(rr), _pairs(nn)))


def sample_entropy(rr: np.ndarray, chosen: np.ndarray, tolerance: float) -> np.ndarray:
    """-log of how often two like intervals are followed by two like intervals (Richman and Moorman 2000).

    Likeness is a bell curve of the difference, and not a count, which steadies it on a few beats.
    """
    pairs = chosen[:, :, None] & chosen[:, None] & ~np.eye(rr.shape[1], dtype=bool)
    alike = (
        np.exp(-np.minimum(np.square((rr[:, :, None] - rr[:, None]) / tolerance), _LARGEST_EXPONENT)) * pairs
    )

    def share(matches: np.ndarray, among: np.ndarray) -> np.ndarray:
        return matches.sum(axis=(1, 2)) / np.maximum(among.sum(axis=(1, 2)), 1)

    once = share(alike, pairs)
    twice = share(alike[:, 1:, 1:] * alike[:, :-1, :-1], pairs[:, 1:, 1:] & pairs[:, :-1, :-1])
    return (floored_log(once) - np.log(twice + _RAREST_MATCH))[:, None]


def rate_inputs(intervals: StripIntervals) -> dict[str, np.ndarray]:
    rr, known, middle = intervals.rr, intervals.known, intervals.median
    average = middle + np.log1p(mean(np.expm1(rr), known))
    fastest, slowest = middle + quantiles(_running_median(rr * intervals.nn, _RUN_BEATS), known, 0, 1)
    return {
        "nn_median": middle,
        "nn_fastest_run": fastest,
        "nn_slowest_run": slowest,
        "tachycardia": 1 - above(middle, _TACHYCARDIA, 0.08),
        "bradycardia": above(middle, _BRADYCARDIA, 0.08),
        "tachycardia_by_mean": 1 - above(average, _TACHYCARDIA, 0.03),
        "bradycardia_by_mean": above(average, _BRADYCARDIA, 0.05),
        "tachycardia_in_run": 1 - above(fastest, _FAST_RUN, 0.1),
    }


def regularity_inputs(intervals: StripIntervals) -> dict[str, np.ndarray]:
    rr, known, nn = intervals.rr, intervals.known, intervals.nn
    steps = _steps(rr)
    named: dict[str, np.ndarray] = {}
    for name, chosen, percentiles in (("nn", nn, (25, 50, 75, 100)), ("rr", known, (50, 90, 100))):
        levels = floored_log(quantiles(steps, _pairs(chosen), *(each / 100 for each in percentiles)))
        named |= {f"{name}_step_{each}": level for each, level in zip(percentiles, levels, strict=True)}

    # Ectopy repeats itself after one, two or three beats. Atrial fibrillation never does.
    nearest_repeat = np.minimum(steps, np.minimum(_steps(rr, 2), _steps(rr, 3)))
    (patternless,) = quantiles(nearest_repeat, _pairs(nn) & shifted(known, -3), 0.8)
    swing, nn_swing = rr - mean(rr, known), rr - mean(rr, nn)
    variance, nn_variance = (mean(swing**2, known), mean(nn_swing**2, nn))
    covariance = mean(swing * shifted(swing, -1), _pairs(known))
    return named | {
        "nn_irregular": intervals.irregular,
        "nn_patternless": floored_log(patternless),
        "nn_skewness": np.arcsinh(mean(nn_swing**2 * nn_swing, nn) / (nn_variance + _STEADY_VARIANCE) ** 1.5),
        "rr_autocorrelation": np.clip(covariance / (variance + _STEADY_VARIANCE), -1, 1),
        "rr_entropy": sample_entropy(rr, known, _ENTROPY_TOLERANCE),
    }
