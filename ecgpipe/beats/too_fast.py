"""Find the stretches in which the heart beats faster than the detector can count.

There the detector takes only some of the beats, which would read as a much lower rate. The signal itself
still repeats at the true rate, and its autocorrelation shows that.
"""

import numpy as np

from ecgpipe.beats.quality import merge_spans
from ecgpipe.beats.sliding import convolve, hann, runs
from ecgpipe.beats.slopes import band_pass, slope_blocks, working_step
from ecgpipe.jit import kernel

WINDOW_S = 0.9  # A window and two periods must fit in the margin by which blocks overlap.
FEWEST_WINDOWS = 3
SMOOTHING_S = 0.07  # Smoothing lets narrow beats overlap even if their intervals vary a little.
SHORTEST_PERIOD_S, LONGEST_PERIOD_S = 0.085, 0.26
LEAST_CORRELATION = 0.6
EVEN_SLOPE = 0.45  # Every cycle has at least this share of the steepest cycle's slope.
ALTERNATION = 0.15  # The correlation may be this much higher at two periods than at one.
COUNTED_SHARE = 0.85  # A stretch is too fast if the detections are fewer than this share of its cycles.

# Ventricular flutter is nearly a sine wave. A faster sine wave is tremor or interference.
SINE_CORRELATION = -0.65
SHORTEST_SINE_S = 0.16


def too_fast_spans(lead: np.ndarray, fs: float, peaks: np.ndarray) -> np.ndarray:
    """Rows of (start, stop) samples in which the rate is beyond the detector's range.

    `peaks` are what `detect_beats` found in the lead.
    """
    step = working_step(fs)
    rate = fs / step
    width, longest = round(WINDOW_S * rate), round(LONGEST_PERIOD_S * rate)
    periods = np.zeros(max(len(lead) // step - 2 * longest, 0) // width)
    taps, smoothing = band_pass(rate), hann(SMOOTHING_S, rate)
    for slope, origin, first, last in slope_blocks(lead, fs):
        own = periods[-(-(origin + first) // width) : -(-(origin + last) // width)]
        wave, skipped = convolve(slope, taps), first + -(origin + first) % width
        _fill_periods(wave[skipped:], convolve(wave, smoothing)[skipped:], width, longest, rate, own)

    spans = []
    for first, last in runs(periods > 0):
        start, stop = first * width * step, last * width * step
        cycles = (width / periods[first:last]).sum()
        counted = peaks.searchsorted(stop) - peaks.searchsorted(start)
        if last - first >= FEWEST_WINDOWS and counted < COUNTED_SHARE * cycles:
            spans.append((start - width * step, stop + 2 * width * step))  # The onset may lie a window away.
    return merge_spans(np.array(spans).reshape(-1, 2), len(lead))


@kernel
def _correlation(wave: np.ndarray, width: int, lag: int) -> float:
    later = wave[lag:]
    product = power = np.float32(0)
    for i in range(width):
        product += wave[i] * later[i]
        power += wave[i] * wave[i] + later[i] * later[i]
    return float(2 * product / power)


@kernel
def _evenly_steep(wave: np.ndarray, width: int, period: int) -> bool:
    """Atrial flutter repeats as fast, but the cycles that hold a QRS are far steeper than the rest."""
    gentlest, steepest = np.inf, 0.0
    for first in range(0, width, period):
        slope = 0.0
        for i in range(first, first + period):
            slope = max(slope, abs(wave[i + 1] - wave[i]))
        gentlest, steepest = min(gentlest, slope), max(steepest, slope)
    return gentlest > EVEN_SLOPE * steepest


@kernel
def _is_heartbeat(wave: np.ndarray, width: int, period: int, rate: float) -> bool:
    sine = _correlation(wave, width, period // 2) < SINE_CORRELATION
    if period < (SHORTEST_SINE_S if sine else SHORTEST_PERIOD_S) * rate:
        return False
    # Tall T waves halfway between the beats seem to double the rate, but alternate with them.
    alternates = _correlation(wave, width, 2 * period) - _correlation(wave, width, period) > ALTERNATION
    return not alternates and _evenly_steep(wave, width, period)


@kernel
def _fill_periods(
    wave: np.ndarray, smooth: np.ndarray, width: int, longest: int, rate: float, periods: np.ndarray
) -> None:
    """Each window's period in samples, if it has one that a heart could have. The others stay 0."""
    for n in range(len(periods)):
        lowest = before = 1.0
        for lag in range(1, longest + 2):
            now = _correlation(smooth[n * width :], width, lag)
            if lowest < 0 and before > LEAST_CORRELATION and now < before:
                if _is_heartbeat(wave[n * width :], width, lag - 1, rate):
                    periods[n] = lag - 1
                break
            lowest, before = min(lowest, now), now
