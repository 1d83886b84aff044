"""Simulated signals whose findings are known."""

import numpy as np

from ecgpipe.records.simulate import Conditions, simulate

FS = 250


def sinus(seconds=60, rate=70, seed=0, **conditions):
    return simulate(seconds, FS, seed=seed, conditions=Conditions(heart_rate=rate, wander_mv=0, **conditions))


def with_pause(seconds):
    """Two leads, in which the beats are held back for this long after about 30 s."""
    recording, reference = sinus()
    cut = reference.samples[35] + round(0.55 * FS)
    quiet = np.random.default_rng(0).normal(recording.signal[:, cut, None], 0.01, (2, seconds * FS))
    return np.hstack([recording.signal[:, :cut], quiet, recording.signal[:, cut:]])


def fibrillation(seconds, seed=0):
    """A wave of about 5 Hz whose frequency and height wander."""
    rng, times = np.random.default_rng(seed), np.arange(seconds * FS) / FS
    hertz, height = (
        np.interp(times, np.arange(0, seconds + 1, 0.5), rng.uniform(*limits, 2 * seconds + 2))
        for limits in ((3.5, 6.5), (0.2, 0.7))
    )
    return height * np.sin(2 * np.pi * np.cumsum(hertz) / FS) + rng.normal(0, 0.01, len(times))
