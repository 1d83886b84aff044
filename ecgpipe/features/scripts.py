"""Scripts of simulated rhythms: which kind of beat comes when.

A pair of numbers is a range, from which each script draws its own value. Changes of an interval are
natural logarithms, so 0.1 is about 10%.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

NORMAL, ATRIAL, VENTRICULAR = range(3)

_SHORTEST_S = 0.3
_DRIFT = 0.006  # From one beat to the next.
_JITTER = (0.003, 0.025)
_BEATS_IN_A_BREATH, _BREATH_JITTER, _BREATH_LEAN = (3.0, 11.0), 0.25, (0.0, 0.7)
_QUIET_BREATHING, _DEEP_BREATHING = (0.0, 0.04), (0.04, 0.24)
_YOUNG_RR_S = (0.7, 1.25)  # Breathing moves a slow heart most.
_RATE_CHANGE = (0.15, 0.7)
_RATE_CHANGE_PER_BEAT = (0.01, 0.07)
_STEADY_BEATS = (3, 50)
_RESTING_RR, _SINUS_RR_S = (0.7, 1.1), (0.33, 1.4)
_COUPLING_JITTER = (0.01, 0.08)
_RESET_PAUSE = (0.98, 1.25)  # The interval after an atrial beat, as a multiple of the sinus interval.
_TACHYCARDIA_RR_S, _TACHYCARDIA_BELOW = (0.3, 0.48), 0.7
_TACHYCARDIA_JITTER = 0.3  # A share of the jitter of other atrial beats.
_FIBRILLATION_RR, _FIBRILLATION_SPREAD = (0.65, 1.1), (0.12, 0.3)
_FLUTTER_SHARE, _FLUTTER_CYCLE_S, _FLUTTER_JITTER = 0.25, (0.19, 0.25), 0.04
_VENTRICULAR_IN_FIBRILLATION, _VENTRICULAR_COUPLING_S = (0.0, 0.15), (0.42, 0.65)
_BLOCK_SWITCHES, _DROPPED_BEATS, _BLOCKED_RR = 0.05, 0.02, (1.7, 2.0)


@dataclass(frozen=True)
class Script:
    kinds: np.ndarray
    gaps: np.ndarray
    """The seconds since the beat before."""
    fibrillating: np.ndarray
    """True for the beats that no P wave leads."""


def _sinus(
    rr: float, beats: int, rng: np.random.Generator, breathing: tuple[float, float] = _QUIET_BREATHING
) -> Script:
    phase = np.cumsum(rng.lognormal(0, _BREATH_JITTER, beats)) * 2 * np.pi / rng.uniform(*_BEATS_IN_A_BREATH)
    phase += rng.uniform(0, 2 * np.pi)
    # The heart slows faster than it speeds up, so the wave leans.
    breath = rng.uniform(*breathing) * np.sin(phase + rng.uniform(*_BREATH_LEAN) * np.sin(phase))
    drift = np.cumsum(rng.normal(0, _DRIFT, beats)) + rng.normal(0, rng.uniform(*_JITTER), beats)
    return Script(np.full(beats, NORMAL), rr * np.exp(breath + drift), np.zeros(beats, bool))


def _rate_profile(beats: int, rng: np.random.Generator) -> np.ndarray:
    """Changes of the interval: it shortens and recovers by turns, and never jumps."""
    times, levels = [-rng.uniform(*_STEADY_BEATS)], [0.0]
    while times[-1] < beats:
        level = 0.0 if levels[-1] else -rng.uniform(*_RATE_CHANGE)
        reached = times[-1] + abs(level - levels[-1]) / rng.uniform(*_RATE_CHANGE_PER_BEAT)
        times += [reached, reached + rng.uniform(*_STEADY_BEATS)]
        levels += [level, level]
    return np.interp(np.arange(beats), times, levels)


def _sinus_arrhythmia(rr: float, beats: int, rng: np.random.Generator) -> Script:
    script = _sinus(max(rr, rng.uniform(*_YOUNG_RR_S)), beats, rng, _DEEP_BREATHING)
    script.gaps[:] *= np.exp(rng.random() ** 2 * _rate_profile(beats, rng))
    return script


def _changing_rate(rr: float, beats: int, rng: np.random.Generator) -> Script:
    script = _sinus(1, beats, rng)
    level = np.clip(rr * rng.uniform(*_RESTING_RR) * np.exp(_rate_profile(beats, rng)), *_SINUS_RR_S)
    script.gaps[:] = level * script.gaps ** np.minimum(level, 1)  # A fast heart varies less.
    return script


def _add_runs(
    script: Script, kind: int, coupling_s: float, between: float, run: float, rng: np.random.Generator
) -> Script:
    """`between` and `run` are mean numbers of normal beats and of ectopic ones. 1 and 1 is bigeminy."""
    kinds, gaps = script.kinds, script.gaps
    rr, jitter = float(np.median(gaps)), rng.uniform(*_COUPLING_JITTER)
    start = int(rng.integers(1, 2 + int(between)))
    while start < len(kinds):
        stop = start + int(rng.geometric(1 / run))
        kinds[start:stop] = kind
        gaps[start:stop] = coupling_s * rng.lognormal(0, jitter, len(gaps[start:stop]))
        # An atrial beat resets the sinus node; after a ventricular one the pause makes up the time.
        gaps[stop : stop + 1] *= rng.uniform(*_RESET_PAUSE) if kind == ATRIAL else 2 - coupling_s / rr
        start = stop + int(between if between <= 2 and run == 1 else rng.geometric(1 / between))
    return script


def _ectopy(
    rr: float,
    beats: int,
    rng: np.random.Generator,
    kind: int,
    coupling: tuple[float, float],
    between: tuple[float, ...],
    run: tuple[float, ...],
) -> Script:
    """`coupling` is a range of shares of the sinus interval. One of `between` and of `run` is drawn."""
    coupling_s = rr * rng.uniform(*coupling)
    return _add_runs(_sinus(rr, beats, rng), kind, coupling_s, rng.choice(between), rng.choice(run), rng)


def _atrial_tachycardia(rr: float, beats: int, rng: np.random.Generator) -> Script:
    cycle_s = min(rng.uniform(*_TACHYCARDIA_RR_S), _TACHYCARDIA_BELOW * rr)
    script = _add_runs(_sinus(rr, beats, rng), ATRIAL, cycle_s, beats / 4, beats / 2, rng)
    running = script.kinds == ATRIAL
    script.gaps[running] = cycle_s * (script.gaps[running] / cycle_s) ** _TACHYCARDIA_JITTER
    return script


def _fibrillation(rr: float, beats: int, rng: np.random.Generator) -> Script:
    gaps = rr * rng.uniform(*_FIBRILLATION_RR) * rng.lognormal(0, rng.uniform(*_FIBRILLATION_SPREAD), beats)
    if rng.random() < _FLUTTER_SHARE:  # Every second, third or fourth atrial wave is conducted.
        cycle = rng.uniform(*_FLUTTER_CYCLE_S)
        gaps = cycle * np.maximum(np.round(gaps / cycle), 2) * rng.lognormal(0, _FLUTTER_JITTER, beats)
    ectopic = rng.random(beats) < rng.uniform(*_VENTRICULAR_IN_FIBRILLATION)
    gaps[ectopic] = np.minimum(gaps[ectopic], rng.uniform(*_VENTRICULAR_COUPLING_S))
    return Script(np.where(ectopic, VENTRICULAR, NORMAL), gaps, np.ones(beats, bool))


def _paroxysm(rr: float, beats: int, rng: np.random.Generator) -> Script:
    during = np.roll(np.arange(beats) >= rng.integers(beats // 2), rng.integers(beats))
    sinus, fibrillation = _sinus(rr, beats, rng), _fibrillation(rr, beats, rng)
    return Script(
        np.where(during, fibrillation.kinds, NORMAL), np.where(during, fibrillation.gaps, sinus.gaps), during
    )


def _block(rr: float, beats: int, rng: np.random.Generator) -> Script:
    """Stretches in which the rate halves, and single dropped beats. None is ectopic."""
    script = _sinus(rr, beats, rng)
    halved = np.cumsum(rng.random(beats) < _BLOCK_SWITCHES) % 2 == 1
    script.gaps[halved | (rng.random(beats) < _DROPPED_BEATS)] *= rng.uniform(*_BLOCKED_RR)
    return script


RHYTHMS: dict[str, Callable[[float, int, np.random.Generator], Script]] = {
    "sinus_arrhythmia": _sinus_arrhythmia,
    "changing_rate": _changing_rate,
    "bundle_branch_block": _sinus,
    "atrial_ectopy": partial(_ectopy, kind=ATRIAL, coupling=(0.55, 0.87), between=(1, 2, 6, 12), run=(1,)),
    "atrial_runs": partial(_ectopy, kind=ATRIAL, coupling=(0.5, 0.8), between=(8, 15, 25), run=(2, 4, 8, 14)),
    "atrial_tachycardia": _atrial_tachycardia,
    "fibrillation": _fibrillation,
    "paroxysm": _paroxysm,
    "ventricular_ectopy": partial(
        _ectopy, kind=VENTRICULAR, coupling=(0.55, 0.85), between=(1, 1, 2, 6, 12), run=(1, 1, 1.5, 4)
    ),
    "block": _block,
}


def write_script(rhythm: str, rr: float, beats: int, rng: np.random.Generator) -> Script:
    """`rr` is the patient's sinus interval in seconds."""
    script = RHYTHMS[rhythm](rr, beats, rng)
    np.maximum(script.gaps, _SHORTEST_S, out=script.gaps)
    return script
