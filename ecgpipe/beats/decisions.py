"""The back half of Pan-Tompkins: decide which candidate peaks are beats."""

import numpy as np

from ecgpipe.beats.candidates import Candidates
from ecgpipe.jit import kernel

REFRACTORY_S = 0.2
T_WAVE_S = 0.36
T_WAVE_SHARPNESS = 0.5
P_WAVE_S = 0.3
P_WAVE_SHARPNESS = 0.4
SLOT_S = 1.5
ROUGH_THRESHOLD = 0.3
THRESHOLD = 0.3
SEARCH_BACK_RR = 1.5
SEARCH_BACK_THRESHOLD = 0.5
EXTRA_RR = 1.25
EXTRA_HEIGHT = 0.7
FLOOR = 0.015


def choose_beats(peaks: Candidates) -> np.ndarray:
    """The indices of the candidates that are beats."""
    time, height, sharpness = peaks.time, peaks.height, peaks.sharpness
    rough = _rough_level(time, height)
    floor = FLOOR * np.median(rough)
    beats = _accept(time, height, sharpness, np.maximum(ROUGH_THRESHOLD * rough, floor))
    if len(beats) < 3:
        return beats
    level = _spread(running_median(height[beats], 9), beats, len(time))
    others = height.copy()
    others[beats] = 0.0
    noise = _spread(running_median(np.maximum.reduceat(others, beats), 5), beats, len(time))
    threshold = np.maximum(THRESHOLD * level + 0.3 * np.minimum(noise, level), floor)
    beats = _accept(time, height, sharpness, threshold)
    if len(beats) < 3:
        return beats
    usual_rr = running_median(np.diff(time[beats]), 9)
    return _follow_rhythm(time, height, sharpness, level, threshold, beats, usual_rr)


def _rough_level(time: np.ndarray, height: np.ndarray) -> np.ndarray:
    slot = (time / SLOT_S).astype(np.int64)
    starts = np.flatnonzero(np.diff(slot, prepend=-1))
    level = np.pad(running_median(np.maximum.reduceat(height, starts), 11), 1, "edge")
    lowest = np.minimum(level[1:-1], np.minimum(level[:-2], level[2:]))
    return np.repeat(lowest, np.diff(starts, append=len(time)))


def _spread(values: np.ndarray, beats: np.ndarray, count: int) -> np.ndarray:
    """A value for every candidate: a beat's own, and between two beats the larger of theirs."""
    between = np.maximum(np.append(values[0], values), np.append(values, values[-1]))
    spread = np.repeat(between, np.diff(beats, prepend=0, append=count))
    spread[beats] = values
    return spread


def running_median(values: np.ndarray, width: int) -> np.ndarray:
    """The median of the `width` nearest values. Unlike a mean, it follows a step without delay."""
    width = min(width, len(values))
    windows = np.lib.stride_tricks.sliding_window_view(values, width)
    return np.pad(np.sort(windows)[:, width // 2], (width // 2, (width - 1) // 2), "edge")


@kernel
def _is_t_wave(lag: float, sharpness: float, beat_sharpness: float) -> bool:
    return lag < T_WAVE_S and sharpness < T_WAVE_SHARPNESS * beat_sharpness


@kernel
def _is_p_wave(lead: float, sharpness: float, beat_sharpness: float) -> bool:
    return lead < P_WAVE_S and sharpness < P_WAVE_SHARPNESS * beat_sharpness


@kernel
def _accept(time: np.ndarray, height: np.ndarray, sharpness: np.ndarray, threshold: np.ndarray) -> np.ndarray:
    beats = np.empty(len(time), np.int64)
    count = 0
    for i in range(len(time)):
        if height[i] <= threshold[i]:
            continue
        if count:
            last = beats[count - 1]
            lag = time[i] - time[last]
            if lag < REFRACTORY_S:
                if height[i] <= height[last]:
                    continue
                count -= 1
            elif _is_t_wave(lag, sharpness[i], sharpness[last]):
                continue
            elif _is_p_wave(lag, sharpness[last], sharpness[i]):
                count -= 1
        beats[count] = i
        count += 1
    return beats[:count]


@kernel
def _follow_rhythm(
    time: np.ndarray,
    height: np.ndarray,
    sharpness: np.ndarray,
    level: np.ndarray,
    threshold: np.ndarray,
    beats: np.ndarray,
    usual_rr: np.ndarray,
) -> np.ndarray:
    kept = np.empty(len(time), np.int64)
    kept[0] = beats[0]
    count = 1
    for k in range(1, len(beats)):
        beat, last, rr = beats[k], kept[count - 1], usual_rr[k - 1]
        if k + 1 < len(beats):
            following = beats[k + 1]
            weak = height[beat] < EXTRA_HEIGHT * min(height[last], height[following])
            if weak and time[following] - time[last] < EXTRA_RR * rr:
                continue
        while time[beat] - time[last] > SEARCH_BACK_RR * rr:
            best = -1
            for i in range(last + 1, beat):
                lag, lead = time[i] - time[last], time[beat] - time[i]
                if best >= 0 and time[i] - time[best] > 0.6 * rr:
                    break
                if (
                    height[i] > SEARCH_BACK_THRESHOLD * threshold[i]
                    and min(lag, lead) > max(REFRACTORY_S, 0.4 * rr)
                    and not _is_t_wave(lag, sharpness[i], sharpness[last])
                    and not _is_p_wave(lead, sharpness[i], sharpness[beat])
                    and (best < 0 or height[i] > height[best])
                ):
                    best = i
            if best < 0:
                break
            kept[count] = last = best
            count += 1
        kept[count] = beat
        count += 1
    return kept[:count]
