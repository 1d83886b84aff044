"""How noisy a strip is: what is left of each beat when the dominant beat is taken away."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.beats.windows import detrended, energy
from ecgpipe.features.strip.beats import StripBeats, wave_column
from ecgpipe.features.strip.masked import quantiles

_BEFORE, _AFTER = slice(wave_column(-0.35), wave_column(-0.09)), slice(wave_column(0.13), wave_column(0.35))
_AROUND = slice(wave_column(-0.3), wave_column(0.35))
_QRS = slice(wave_column(-0.05) - _AROUND.start, wave_column(0.07) - _AROUND.start)
# Energies, where that of the QRS complex is one. Anything quieter tells only of the recorder.
_FAST_FLOOR, _SLOW_FLOOR = 1e-4, 1e-2


@dataclass(frozen=True)
class Noise:
    """Logarithms of amplitudes, one of each kind for each beat."""

    before: np.ndarray
    after: np.ndarray
    """Fast noise, such as that of muscles, on either side of the QRS complex."""
    slow: np.ndarray


def measure_noise(beats: StripBeats) -> Noise:
    rest = beats.waves - beats.usual_wave
    fast = np.diff(rest, 2)
    rest = detrended(rest[..., _AROUND])
    rest[..., _QRS] = 0
    return Noise(
        np.log(energy(fast[..., _BEFORE]) + _FAST_FLOOR) / 2,
        np.log(energy(fast[..., _AFTER]) + _FAST_FLOOR) / 2,
        np.log(energy(rest) + _SLOW_FLOOR) / 2,
    )


def noise_inputs(beats: StripBeats, noise: Noise) -> dict[str, np.ndarray]:
    every = np.ones_like(beats.readable)
    named: dict[str, np.ndarray] = {}
    for name, values, percentiles in (
        ("slow_noise", noise.slow, (10, 50, 90)),
        ("fast_noise", noise.after, (90,)),
        ("qrs_unlikeness", beats.distance, (50, 75)),
    ):
        levels = quantiles(values, every, *(each / 100 for each in percentiles))
        named |= {f"{name}_{each}": level for each, level in zip(percentiles, levels, strict=True)}
    return named
