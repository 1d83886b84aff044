"""The back half of Pan-Tompkins: decide which candidate peaks are beats.

Each candidate earns the logarithm of its strength over its threshold, and each unlikely interval between
two beats has a cost. The beats are the sequence whose earnings, less its costs, are greatest. Because
earnings are logarithms, a cost of log 2 has the same effect as doubling a candidate's threshold.
"""

import numpy as np

from ecgpipe.beats.candidates import Candidates
from ecgpipe.beats.sliding import higher_between, running_median
from ecgpipe.jit import kernel

# The first pass knows no beats yet. It cuts time into slots, and takes the strongest peak of each for
# signal and the weakest for noise. A threshold is a share of each, up to a ceiling.
SLOT_S = 1.6
SLOTS = 11
NOISE_SLOTS = 3
ROUGH_SIGNAL_SHARE = 0.13
ROUGH_NOISE_SHARE = 1.6
ROUGH_CEILING = 0.65
FAST_CEILING = 0.35
ROUGH_RR_S = 0.85

# The second pass takes its levels and its rhythm from medians over this many beats of the first.
FEWEST_BEATS = 3
SIGNAL_BEATS = 13
NOISE_BEATS = 7
RHYTHM_BEATS = 62
SIGNAL_SHARE = 0.18
MEAN_NOISE_SHARE = 0.4
PEAK_NOISE_SHARE = 0.17

# Nothing weaker than these shares of the recording's usual beat, and of its strong ones, is a beat.
USUAL_FLOOR = 0.024
STRONG_FLOOR = 0.002
STRONG_QUANTILE = 0.9

# A faint peak in a pause is a beat if it stands out from noise that has dropped, and if its sharpness
# and uprightness are near those of several beats around the pause.
FAINT_PAUSE_S = 2.0
FAINT_CONTRAST = 6.0
FAINT_NOISE_DROP = 0.22
FAINT_SHARPNESS = 0.1
FAINT_UPRIGHTNESS = 0.15
FAINT_NEIGHBOURS = 4  # This many beats on each side are compared with it.
FAINT_ALIKE = 3
FAINT_THRESHOLD = 0.5  # Its threshold becomes this share of its own strength.

EDGE_FACTOR = 1.7
REFRACTORY_S = 0.22

# A blunt peak just after or before a sharp one may be its T or P wave, so the pair has a cost.
T_WAVE_S = 0.365  # This holds at 60 beats a minute. It scales with the root of RR, as QT does.
T_WAVE_SHORTEST_RR_S, T_WAVE_LONGEST_RR_S = 0.3, 1.5
T_WAVE_COST = 1.7
P_WAVE_S = 0.33
P_WAVE_SHARE_OF_RR = 0.8
P_WAVE_CURVATURE = 0.8
P_WAVE_COST = 8.0
FADE_S = 0.1  # Both costs fade out over this long.

# An interval that is shorter or much longer than the usual one has a cost too.
EARLY_COST = 0.55
EARLY_COST_IN_NOISE = 1.25
SEARCH_BACK_FROM_RR = 1.2
SEARCH_BACK_FULL_RR = 2.3
SEARCH_BACK_COST = 0.65
LONGEST_RR_S = 2.5


def choose_beats(peaks: Candidates, fast: np.ndarray) -> np.ndarray:
    """The indices of the candidates that are beats. `fast` marks those in a run of fast, narrow beats."""
    if not len(peaks.time):
        return np.empty(0, np.int64)
    threshold, quiet, floor = _rough_threshold(peaks, fast)
    kept = (peaks.strength > np.maximum(threshold, floor)).nonzero()[0]
    rr, early_cost = np.full(len(kept), ROUGH_RR_S), np.zeros(len(kept))
    beats = _best_sequence(peaks, fast, kept, threshold, rr, early_cost, late_cost=0.0)
    if len(beats) < FEWEST_BEATS:
        return beats

    threshold, noisiness = _adaptive_threshold(peaks.strength, beats)
    _admit_faint_beats(
        peaks.time, peaks.strength, peaks.sharpness, peaks.uprightness, beats, quiet, threshold
    )
    # A P or T wave at either end may belong to a beat that was not recorded.
    threshold[: peaks.time.searchsorted(T_WAVE_S)] *= EDGE_FACTOR
    threshold[peaks.time.searchsorted(peaks.time[-1] - REFRACTORY_S / 2) :] *= EDGE_FACTOR
    kept = (peaks.strength > np.maximum(threshold * np.exp(-SEARCH_BACK_COST), floor)).nonzero()[0]
    # Intervals are taken in pairs, so that bigeminy has one steady rate.
    times = peaks.time[beats[::2]]
    usual_rr = np.minimum(running_median((times[1:] - times[:-1]) / 2, RHYTHM_BEATS // 2), LONGEST_RR_S)
    rr = np.interp(kept, beats[1:-1:2], usual_rr)
    early_cost = EARLY_COST + EARLY_COST_IN_NOISE * np.interp(kept, beats, noisiness)
    return _best_sequence(peaks, fast, kept, threshold, rr, early_cost, SEARCH_BACK_COST)


def _rough_threshold(peaks: Candidates, fast: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """A threshold and a noise level for each candidate, and the floor for the whole recording."""
    slots, strongest, weakest = _slot_extremes(peaks.time, peaks.strength)
    signal, noise = running_median(strongest, SLOTS), running_median(weakest, NOISE_SLOTS)
    ranked = np.sort(signal)
    usual, strong = ranked[len(ranked) // 2], ranked[int(len(ranked) * STRONG_QUANTILE)]
    floor = max(USUAL_FLOOR * usual, STRONG_FLOOR * strong)
    return _slot_thresholds(slots, signal, noise, fast), noise[slots], floor


@kernel
def _slot_extremes(time: np.ndarray, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate's slot, and the strongest and weakest peak in each slot. Empty slots do not count."""
    slots, strongest, weakest = np.empty(len(time), np.int64), np.empty(len(time)), np.empty(len(time))
    slot = -1
    for i in range(len(time)):
        if i == 0 or int(time[i] / SLOT_S) > int(time[i - 1] / SLOT_S):
            slot += 1
            strongest[slot] = weakest[slot] = strength[i]
        slots[i] = slot
        strongest[slot], weakest[slot] = max(strongest[slot], strength[i]), min(weakest[slot], strength[i])
    return slots, strongest[: slot + 1], weakest[: slot + 1]


@kernel
def _slot_thresholds(
    slots: np.ndarray, signal: np.ndarray, noise: np.ndarray, fast: np.ndarray
) -> np.ndarray:
    threshold = np.empty(len(slots))
    for i in range(len(slots)):
        slot = slots[i]
        # A slot in which the amplitude changes holds beats of both sizes, so its neighbours count too.
        lowest = min(signal[max(slot - 1, 0)], min(signal[slot], signal[min(slot + 1, len(signal) - 1)]))
        # In a fast run even the weakest peak of a slot is a beat, so it overstates the noise.
        ceiling = (FAST_CEILING if fast[i] else ROUGH_CEILING) * lowest
        threshold[i] = min(ROUGH_SIGNAL_SHARE * signal[slot] + ROUGH_NOISE_SHARE * noise[slot], ceiling)
    return threshold


def _adaptive_threshold(strength: np.ndarray, beats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A threshold for each candidate, and at each beat the ratio of noise to signal."""
    signal = running_median(strength[beats], SIGNAL_BEATS)
    mean_noise, peak_noise = _noise_after_beats(strength, beats)
    mean_noise = np.minimum(running_median(mean_noise, NOISE_BEATS), signal)
    peak_noise = np.minimum(running_median(peak_noise, NOISE_BEATS), signal)
    at_beats = SIGNAL_SHARE * signal + MEAN_NOISE_SHARE * mean_noise + PEAK_NOISE_SHARE * peak_noise
    # Between two beats the higher threshold holds, because the larger beat's P or T wave lies there.
    threshold = higher_between(at_beats, beats, len(strength))
    threshold[beats] = at_beats
    return threshold, mean_noise / signal


@kernel
def _noise_after_beats(strength: np.ndarray, beats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the greatest strength of the candidates between each beat and the next."""
    mean, peak = np.empty(len(beats)), np.empty(len(beats))
    for n in range(len(beats)):
        first, stop = beats[n] + 1, beats[n + 1] if n + 1 < len(beats) else len(strength)
        total = greatest = 0.0
        for i in range(first, stop):
            total, greatest = total + strength[i], max(greatest, strength[i])
        mean[n], peak[n] = total / max(stop - first, 1), greatest
    return mean, peak


@kernel
def _admit_faint_beats(
    time: np.ndarray,
    strength: np.ndarray,
    sharpness: np.ndarray,
    uprightness: np.ndarray,
    beats: np.ndarray,
    noise: np.ndarray,
    threshold: np.ndarray,
) -> None:
    """Lower the threshold for the beats in a brief loss of amplitude, which the first pass took for a pause.

    Such beats are shaped like the beats around them, and the noise has shrunk with them.
    """
    for n in range(len(beats) + 1):
        first, stop = beats[n - 1] if n > 0 else 0, beats[n] if n < len(beats) else len(time)
        if time[min(stop, len(time) - 1)] - time[first] <= FAINT_PAUSE_S:
            continue
        for i in range(first, stop):
            alike, noise_around = 0, 0.0
            for k in range(n - FAINT_NEIGHBOURS, n + FAINT_NEIGHBOURS):
                beat = beats[min(max(k, 0), len(beats) - 1)]
                as_sharp = abs(sharpness[i] / sharpness[beat] - 1) < FAINT_SHARPNESS
                alike += as_sharp & (abs(uprightness[i] - uprightness[beat]) < FAINT_UPRIGHTNESS)
                noise_around = max(noise_around, noise[beat])
            quiet = noise[i] < min(strength[i] / FAINT_CONTRAST, FAINT_NOISE_DROP * noise_around)
            if quiet and alike >= FAINT_ALIKE:
                threshold[i] = min(threshold[i], FAINT_THRESHOLD * strength[i])


def _best_sequence(
    peaks: Candidates,
    fast: np.ndarray,
    kept: np.ndarray,
    threshold: np.ndarray,
    rr: np.ndarray,
    early_cost: np.ndarray,
    late_cost: float,
) -> np.ndarray:
    """The sequence of the `kept` candidates that earns most. `rr` and `early_cost` run along `kept`."""
    earned = np.log(peaks.strength[kept] / threshold[kept])
    time, curvature = peaks.time[kept], peaks.curvature[kept]
    return kept[_best_path(time, curvature, fast[kept], rr, early_cost, late_cost, earned)]


@kernel
def _best_path(
    time: np.ndarray,
    curvature: np.ndarray,
    fast: np.ndarray,
    rr: np.ndarray,
    early_cost: np.ndarray,
    late_cost: float,
    earned: np.ndarray,
) -> np.ndarray:
    """Dynamic programming: `earned[i]` becomes the total of the best sequence that ends at candidate i."""
    previous = np.empty(len(time), np.int64)
    near, best_far, last = 0, -1, -1
    for i in range(len(time)):
        t_wave_end = T_WAVE_S * min(max(rr[i], T_WAVE_SHORTEST_RR_S), T_WAVE_LONGEST_RR_S) ** 0.5 + FADE_S / 2
        p_wave_start = min(P_WAVE_S, P_WAVE_SHARE_OF_RR * rr[i])
        # All long intervals cost the same, so only the best far candidate matters, and the time is linear.
        while time[i] - time[near] > max(SEARCH_BACK_FULL_RR * rr[i], t_wave_end):
            if best_far < 0 or earned[near] > earned[best_far]:
                best_far = near
            near += 1
        best, previous[i] = 0.0, -1
        if best_far >= 0:
            best, previous[i] = earned[best_far] - late_cost, best_far
        for j in range(near, i):
            gap = time[i] - time[j]
            beats_long = gap / rr[i]
            lateness = (beats_long - SEARCH_BACK_FROM_RR) / (SEARCH_BACK_FULL_RR - SEARCH_BACK_FROM_RR)
            cost = early_cost[i] * max(1 - beats_long, 0.0) + late_cost * min(max(lateness, 0.0), 1.0)
            if gap < t_wave_end:
                bluntness = max(1 - curvature[i] / curvature[j], 0.0)
                cost += T_WAVE_COST * bluntness * min((t_wave_end - gap) / FADE_S, 1.0)
            if gap < p_wave_start:
                bluntness = max(1 - curvature[j] / (P_WAVE_CURVATURE * curvature[i]), 0.0)
                cost += P_WAVE_COST * bluntness * min((p_wave_start - gap) / FADE_S, 1.0)
            if j == i - 1 and fast[i] and fast[j]:
                cost = 0.0
            elif gap < REFRACTORY_S:
                continue
            if earned[j] - cost > best:
                best, previous[i] = earned[j] - cost, j
        earned[i] += best
        if last < 0 or earned[i] > earned[last]:
            last = i
    path, first = np.empty(len(time), np.int64), len(time)
    while last >= 0:
        first -= 1
        path[first], last = last, previous[last]
    return path[first:]
