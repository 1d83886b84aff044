"""The back half of Pan-Tompkins: decide which candidate peaks are beats.

A candidate earns the logarithm of its strength over its threshold, and an unlikely interval between two
beats has a cost. The beats are the sequence that earns most. So a cost of log 2 doubles a threshold.
"""

import numpy as np

from ecgpipe.beats.candidates import Candidates
from ecgpipe.beats.sliding import higher_between, running_median
from ecgpipe.jit import kernel

# The first pass knows no beats yet. Its levels are the strongest and weakest peaks of short slots.
SLOT_S = 1.6
SLOTS = 11
ROUGH_SIGNAL_SHARE = 0.13
ROUGH_NOISE_SHARE = 1.6
ROUGH_CEILING = 0.65
ROUGH_RR_S = 0.85

# The second pass takes its levels and rhythm from this many beats of the first.
SIGNAL_BEATS = 13
NOISE_BEATS = 7
RHYTHM_BEATS = 62
SIGNAL_SHARE = 0.18
MEAN_NOISE_SHARE = 0.4
PEAK_NOISE_SHARE = 0.17

# Nothing weaker than these shares of the recording's usual beat, and of its strong ones, is a beat.
USUAL_FLOOR = 0.024
STRONG_FLOOR = 0.002

FAINT_PAUSE_S = 2.0
FAINT_CONTRAST = 6.0
FAINT_NOISE_DROP = 0.22
FAINT_SHARPNESS = 0.1
FAINT_UPRIGHTNESS = 0.15

EDGE_FACTOR = 1.7
REFRACTORY_S = 0.22
T_WAVE_S = 0.365  # At 60 beats a minute. It scales with the root of RR, as QT does.
FADE_S = 0.1
T_WAVE_COST = 1.7
P_WAVE_S = 0.33
P_WAVE_CURVATURE = 0.8
P_WAVE_COST = 8.0
EARLY_COST = 0.55
EARLY_COST_IN_NOISE = 1.25
SEARCH_BACK_FROM_RR = 1.2
SEARCH_BACK_FULL_RR = 2.3
SEARCH_BACK_COST = 0.65
LONGEST_RR_S = 2.5


def choose_beats(peaks: Candidates) -> np.ndarray:
    """The indices of the candidates that are beats."""
    if not len(peaks.time):
        return np.empty(0, np.int64)
    threshold, quiet, floor = _rough_threshold(peaks)
    kept = np.flatnonzero(peaks.strength > np.maximum(threshold, floor))
    beats = _best_sequence(peaks, kept, threshold[kept], np.full(len(kept), ROUGH_RR_S), np.zeros(len(kept)))
    if len(beats) < 3:
        return beats

    threshold, noisiness = _adaptive_threshold(peaks.strength, beats)
    faint = _faint_beats(peaks, beats, quiet)
    threshold[faint] = np.minimum(threshold[faint], peaks.strength[faint] / 2)
    # A P or T wave at either end may belong to a beat that was not recorded.
    threshold[: np.searchsorted(peaks.time, T_WAVE_S)] *= EDGE_FACTOR
    threshold[np.searchsorted(peaks.time, peaks.time[-1] - REFRACTORY_S / 2) :] *= EDGE_FACTOR
    kept = np.flatnonzero(peaks.strength > np.maximum(threshold * np.exp(-SEARCH_BACK_COST), floor))
    # Intervals are taken in pairs, so that bigeminy has one steady rate.
    usual_rr = np.minimum(
        running_median(np.diff(peaks.time[beats[::2]]) / 2, RHYTHM_BEATS // 2), LONGEST_RR_S
    )
    rr = np.interp(kept, beats[1:-1:2], usual_rr)
    early_cost = EARLY_COST + EARLY_COST_IN_NOISE * np.interp(kept, beats, noisiness)
    return _best_sequence(peaks, kept, threshold[kept], rr, early_cost, SEARCH_BACK_COST)


def _rough_threshold(peaks: Candidates) -> tuple[np.ndarray, np.ndarray, float]:
    """A threshold and a noise level for each candidate, and the floor for the whole recording."""
    starts = np.flatnonzero(np.diff((peaks.time / SLOT_S).astype(np.int64), prepend=-1))
    signal = running_median(np.maximum.reduceat(peaks.strength, starts), SLOTS)
    noise = running_median(np.minimum.reduceat(peaks.strength, starts), 3)
    threshold = np.minimum(ROUGH_SIGNAL_SHARE * signal + ROUGH_NOISE_SHARE * noise, ROUGH_CEILING * signal)
    # A slot in which the amplitude changes holds beats of both sizes.
    threshold[1:] = np.minimum(threshold[1:], ROUGH_CEILING * signal[:-1])
    threshold[:-1] = np.minimum(threshold[:-1], ROUGH_CEILING * signal[1:])
    ranked = np.sort(signal)
    floor = max(USUAL_FLOOR * ranked[len(ranked) // 2], STRONG_FLOOR * ranked[len(ranked) * 9 // 10])
    sizes = np.diff(starts, append=len(peaks.time))
    return np.repeat(threshold, sizes), np.repeat(noise, sizes), floor


def _adaptive_threshold(strength: np.ndarray, beats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A threshold for each candidate, and at each beat the ratio of noise to signal."""
    signal = running_median(strength[beats], SIGNAL_BEATS)
    others = strength.copy()
    others[beats] = 0.0
    between = np.maximum(np.diff(beats, append=len(strength)) - 1, 1)
    mean_noise, peak_noise = (
        np.minimum(running_median(noise, NOISE_BEATS), signal)
        for noise in (np.add.reduceat(others, beats) / between, np.maximum.reduceat(others, beats))
    )
    at_beats = SIGNAL_SHARE * signal + MEAN_NOISE_SHARE * mean_noise + PEAK_NOISE_SHARE * peak_noise
    # Between two beats the higher threshold holds: the larger beat's P or T wave lies there.
    threshold = higher_between(at_beats, beats, len(strength))
    threshold[beats] = at_beats
    return threshold, mean_noise / signal


def _faint_beats(peaks: Candidates, beats: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The beats in a brief loss of amplitude, which the first pass takes for a pause.

    They are shaped like the beats around them, and the noise has shrunk with them.
    """
    pauses = np.diff(peaks.time[beats], prepend=peaks.time[0], append=peaks.time[-1]) > FAINT_PAUSE_S
    found = np.flatnonzero(np.repeat(pauses, np.diff(beats, prepend=0, append=len(noise))))
    found = found[peaks.strength[found] > FAINT_CONTRAST * noise[found]]
    around = beats.take(np.searchsorted(beats, found) + np.arange(-4, 4)[:, None], mode="clip")
    sharpness, usual = (peaks.curvature[which] / peaks.strength[which] for which in (found, around))
    alike = abs(sharpness / usual - 1) < FAINT_SHARPNESS
    alike &= abs(peaks.uprightness[found] - peaks.uprightness[around]) < FAINT_UPRIGHTNESS
    quieter = noise[found] < FAINT_NOISE_DROP * noise[around].max(axis=0)
    return found[quieter & (alike.sum(axis=0) >= 3)]


def _best_sequence(
    peaks: Candidates,
    kept: np.ndarray,
    threshold: np.ndarray,
    rr: np.ndarray,
    early_cost: np.ndarray,
    late_cost: float = 0.0,
) -> np.ndarray:
    """The sequence of the `kept` candidates that earns most. The other arrays run along `kept`."""
    earned = np.log(peaks.strength[kept] / threshold)
    chosen, previous = np.zeros(len(kept), np.bool_), np.empty(len(kept), np.int64)
    _mark_best(peaks.time[kept], peaks.curvature[kept], rr, early_cost, late_cost, earned, previous, chosen)
    return kept[chosen]


@kernel
def _mark_best(
    time: np.ndarray,
    curvature: np.ndarray,
    rr: np.ndarray,
    early_cost: np.ndarray,
    late_cost: float,
    earned: np.ndarray,
    previous: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Dynamic programming: `earned[i]` becomes the total of the best sequence that ends at candidate i."""
    near, best_far, last = 0, -1, -1
    for i in range(len(time)):
        t_wave_end = T_WAVE_S * min(max(rr[i], 0.3), 1.5) ** 0.5 + FADE_S / 2
        p_wave_start = min(P_WAVE_S, 0.8 * rr[i])
        # All long intervals cost the same, so only the best of the far candidates matters: linear time.
        while time[i] - time[near] > max(SEARCH_BACK_FULL_RR * rr[i], t_wave_end):
            if best_far < 0 or earned[near] > earned[best_far]:
                best_far = near
            near += 1
        best, previous[i] = 0.0, -1
        if best_far >= 0:
            best, previous[i] = earned[best_far] - late_cost, best_far
        for j in range(near, i):
            gap = time[i] - time[j]
            if gap < REFRACTORY_S:
                break
            beats_long = gap / rr[i]
            lateness = (beats_long - SEARCH_BACK_FROM_RR) / (SEARCH_BACK_FULL_RR - SEARCH_BACK_FROM_RR)
            cost = early_cost[i] * max(1 - beats_long, 0.0) + late_cost * min(max(lateness, 0.0), 1.0)
            if gap < t_wave_end:
                bluntness = max(1 - curvature[i] / curvature[j], 0.0)
                cost += T_WAVE_COST * bluntness * min((t_wave_end - gap) / FADE_S, 1.0)
            if gap < p_wave_start:
                bluntness = max(1 - curvature[j] / (P_WAVE_CURVATURE * curvature[i]), 0.0)
                cost += P_WAVE_COST * bluntness * min((p_wave_start - gap) / FADE_S, 1.0)
            if earned[j] - cost > best:
                best, previous[i] = earned[j] - cost, j
        earned[i] += best
        if last < 0 or earned[i] > earned[last]:
            last = i
    while last >= 0:
        chosen[last] = True
        last = previous[last]
