"""Take strong mains hum out of a lead. Weak hum is left, because the filters that follow cope with it."""

from functools import lru_cache

import numpy as np

from ecgpipe.jit import kernel

MAINS_HZ = (50.0, 60.0)
LOWEST_APPARENT_HZ = 25.0  # A low sampling rate can fold hum down among the ECG's own frequencies.

# Hum is looked for in short probes. It is strong if it fills most of several probes in a row.
PROBE_S = 0.2  # This holds a whole number of cycles of either mains frequency.
PROBE_EVERY_S = 2.0
PROBES_IN_A_ROW = 5
HUMMING_PROBES = 4
HUM_SHARE = 0.7  # The share of a probe's variance that must be hum.

# It is fitted in overlapping windows, in which its size and phase may drift as polynomials of time.
WINDOW_S = 1.0
DRIFT_DEGREE = 3
HARMONICS = 5
WINDOWS_AT_ONCE = 512
RANK_TOLERANCE = 1e-6
RESOLUTION = 1e-6  # This is a share of the hum's height.


def without_hum(lead: np.ndarray, fs: float) -> np.ndarray:
    """A copy of the lead less its hum, or the lead itself if it has no strong hum. Gaps stay gaps."""
    mains_hz = _strong_hum_hz(lead, fs)
    return lead if mains_hz is None else _less_hum(lead, fs, mains_hz)


def leads_without_hum(signal: np.ndarray, fs: float) -> np.ndarray:
    """As `without_hum`, for an array of shape (leads, samples)."""
    leads = list(signal)
    cleaned = [without_hum(lead, fs) for lead in leads]
    if all(new is old for new, old in zip(cleaned, leads, strict=True)):
        return signal
    return cleaned[0][None] if len(cleaned) == 1 else np.array(cleaned)


def _strong_hum_hz(lead: np.ndarray, fs: float) -> float | None:
    width = round(PROBE_S * fs)
    spacing = min(round(PROBE_EVERY_S * fs), len(lead) // PROBES_IN_A_ROW)
    if spacing < width:
        return None
    probes = lead[: len(lead) // spacing * spacing].reshape(-1, spacing)[:, :width]
    # Humming probes in a row include one at an even place, so half of the probes suffice to rule hum out.
    sample = probes[::2].astype(np.float64, order="C")
    for mains_hz, waves in _probe_waves(fs, width):
        if _humming(sample, waves).any():
            humming = _humming(probes.astype(np.float64, order="C"), waves)
            if np.convolve(humming, np.ones(PROBES_IN_A_ROW)).max() >= HUMMING_PROBES:
                return mains_hz
    return None


@lru_cache
def _probe_waves(fs: float, width: int) -> list[tuple[float, np.ndarray]]:
    """Each mains frequency that can be told from an ECG, with two orthonormal rows that span its hum."""
    found = []
    for mains_hz in MAINS_HZ:
        if abs(mains_hz - round(mains_hz / fs) * fs) >= LOWEST_APPARENT_HZ:
            waves = _sine_and_cosine(mains_hz, fs, width)
            _, sizes, rows = np.linalg.svd(waves - waves.mean(axis=1, keepdims=True), full_matrices=False)
            found.append((mains_hz, np.ascontiguousarray(rows * (sizes > RANK_TOLERANCE)[:, None])))
    return found


def _sine_and_cosine(hz: float, fs: float, width: int) -> np.ndarray:
    phase = 2 * np.pi * hz / fs * np.arange(width)
    return np.array([np.sin(phase), np.cos(phase)])


@kernel
def _humming(probes: np.ndarray, waves: np.ndarray) -> np.ndarray:
    count, width = probes.shape
    humming = np.empty(count, np.bool_)
    for n in range(count):
        total = squares = sine = cosine = 0.0
        for k in range(width):
            value = probes[n, k] - probes[n, 0]
            total, squares = total + value, squares + value * value
            sine, cosine = sine + value * waves[0, k], cosine + value * waves[1, k]
        humming[n] = sine * sine + cosine * cosine > HUM_SHARE * (squares - total * total / width)
    return humming


@lru_cache(maxsize=4)
def _hum_model(fs: float, mains_hz: float, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns that are fitted to a window, the matrix that fits them, and each sample's weight.

    The first DRIFT_DEGREE + 1 columns stand for the baseline, and the rest for the hum.
    """
    drift = np.polynomial.legendre.legvander(np.linspace(-1, 1, width), DRIFT_DEGREE)
    tones = [mains_hz, *(k * mains_hz for k in range(2, HARMONICS + 1) if k * mains_hz < fs / 2)]
    waves = np.concatenate([_sine_and_cosine(hz, fs, width) for hz in tones])
    columns = np.hstack([drift, *(drift * wave[:, None] for wave in waves)])
    weight = np.hamming(width)
    root = np.sqrt(weight)
    return columns, np.linalg.pinv(columns * root[:, None], RANK_TOLERANCE) * root, weight


def _fitted_hum(windows: np.ndarray, columns: np.ndarray, fit: np.ndarray) -> np.ndarray:
    amounts = (windows - windows[:, :1]) @ fit.T
    for row in np.flatnonzero(~np.isfinite(amounts).all(axis=1)):
        known = np.isfinite(windows[row])
        values = windows[row, known]
        amounts[row] = np.linalg.lstsq(columns[known], values - values[:1], RANK_TOLERANCE)[0]
    return amounts[:, DRIFT_DEGREE + 1 :] @ columns[:, DRIFT_DEGREE + 1 :].T


@np.errstate(all="ignore")  # Gaps hold NaN or infinity.
def _less_hum(lead: np.ndarray, fs: float, mains_hz: float) -> np.ndarray:
    """Each sample loses the weighted mean of the hum that is fitted in the windows that hold it."""
    half = min(round(WINDOW_S * fs), len(lead)) // 2
    columns, fit, weight = _hum_model(fs, mains_hz, 2 * half)
    cleaned = np.empty(len(lead), np.result_type(lead.dtype, np.float32))
    for first in range(0, len(lead), WINDOWS_AT_ONCE * half):
        last = min(first + WINDOWS_AT_ONCE * half, len(lead))
        starts = np.unique(np.arange(first - half, last, half).clip(0, len(lead) - 2 * half))
        places = starts[:, None] + np.arange(2 * half)
        hum = _fitted_hum(lead[places].astype(np.float64), columns, fit)
        places = places.ravel() - starts[0]
        mean = np.bincount(places, (hum * weight).ravel()) / np.bincount(places, np.tile(weight, len(starts)))
        rest = lead[first:last] - mean[first - starts[0] : last - starts[0]]
        # Pure hum leaves only rounding errors, which must come out flat and not as a faint signal.
        grain = RESOLUTION * abs(mean).max()
        cleaned[first:last] = np.rint(rest / grain) * grain if grain > 0 else rest
    return cleaned
