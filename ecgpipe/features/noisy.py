"""Mix real noise into an ECG, in bursts, as when an electrode moves or a muscle tenses.

A pair of numbers is a range, from which each mixture draws its own value.
"""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from ecgpipe.beats.windows import cut, median
from ecgpipe.records.recording import Recording

TRAINING_PART, HELD_OUT_PART = (0, 2 / 3), (2 / 3, 1)
"""Shares of the noise recordings' length. Checks use noise that no model has met."""

# Each kind's weight is a uniform draw to this power, so electrode motion, which mimics beats, usually leads.
_RARITY = {"em": 1, "ma": 2, "bw": 2}
_LEVEL = (0.2, 0.7)  # The standard deviation within a burst, as a share of the QRS height.
_BETWEEN_BURSTS = (0.0, 0.16)
_SECONDS_PER_BURST, _BURST_GAIN, _BURST_S = 8, (0.3, 1.2), (0.15, 2.0)
_ENVELOPE_HZ = 25
_QRS_SPAN_S, _QRS_LENGTH = (-0.08, 0.08), 17
_SIZE_FROM_EVERY = 50  # samples
_LARGEST_DENOMINATOR = 100


def _stretch(
    noise: Recording, samples: int, fs: float, part: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    """A random stretch at the rate `fs`, in standard deviations of its whole recording."""
    from scipy.signal import resample_poly  # Slow to import.

    channel = noise.signal[rng.integers(len(noise.signal))]
    usable = channel[int(part[0] * len(channel)) : int(part[1] * len(channel))]
    ratio = Fraction(fs / noise.fs).limit_denominator(_LARGEST_DENOMINATOR)
    needed = int(samples / ratio) + 1
    piece = usable[rng.integers(max(1, len(usable) - needed)) :][:needed]
    piece = resample_poly(piece - piece.mean(), ratio.numerator, ratio.denominator)
    return np.resize(piece, samples) * rng.choice([-1, 1]) / channel[::_SIZE_FROM_EVERY].std()


def _envelope(samples: int, fs: float, rng: np.random.Generator) -> np.ndarray:
    duration = samples / fs
    seconds, bursts = np.arange(0, duration, 1 / _ENVELOPE_HZ), 1 + int(duration / _SECONDS_PER_BURST)
    shortest, longest = np.log(_BURST_S)
    centres, widths = rng.uniform(0, duration, bursts), np.exp(rng.uniform(shortest, longest, bursts))
    bells = np.exp(-np.square((seconds[:, None] - centres) / widths))
    level = rng.uniform(*_BETWEEN_BURSTS) + bells @ rng.uniform(*_BURST_GAIN, bursts)
    return np.interp(np.arange(samples) / fs, seconds, level)


def with_noise(
    signal: np.ndarray,
    fs: float,
    peaks: np.ndarray,
    noise: Mapping[str, Recording],
    rng: np.random.Generator,
    part: tuple[float, float] = TRAINING_PART,
) -> np.ndarray:
    """`signal` is (leads, samples) with at least one beat. Each lead gets its own noise, in the same bursts."""
    samples = signal.shape[1]
    heights = median(np.ptp(cut(signal, fs, peaks, _QRS_SPAN_S, _QRS_LENGTH), axis=2))
    envelope = rng.uniform(*_LEVEL) * _envelope(samples, fs, rng)
    mixtures = [
        sum(
            rng.random() ** power * _stretch(noise[name], samples, fs, part, rng)
            for name, power in _RARITY.items()
        )
        for _ in signal
    ]
    return (signal + heights[:, None] * envelope * np.array(mixtures)).astype(np.float32)
