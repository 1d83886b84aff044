"""Who breeds, and who survives. Errors are at least zero and lower is better; infinity is the worst."""

from typing import Literal

import numpy as np

Selection = Literal["roulette", "rank", "tournament"]
Replacement = Literal["generational", "steady_state"]

STEADY_STATE_SHARE = 0.2
_SMALLEST_ERROR = 1e-12


def roulette_odds(errors: np.ndarray) -> np.ndarray:
    """Chances in proportion to fitness, which is 1 / error."""
    fitness = 1 / np.clip(np.asarray(errors, np.float64), _SMALLEST_ERROR, 1 / _SMALLEST_ERROR)
    return fitness / fitness.sum()


def rank_odds(errors: np.ndarray) -> np.ndarray:
    """Chances in proportion to n for the best of n candidates, down to 1 for the worst."""
    ranks = np.empty(len(errors))
    ranks[np.argsort(errors, kind="stable")] = np.arange(len(errors), 0, -1)
    return ranks / ranks.sum()


def select(
    errors: np.ndarray, count: int, method: Selection, rng: np.random.Generator, tournament_size: int = 3
) -> np.ndarray:
    """The indices of `count` parents, drawn with replacement."""
    if method == "tournament":
        entrants = rng.integers(len(errors), size=(count, tournament_size))
        return entrants[np.arange(count), errors[entrants].argmin(axis=1)]
    odds = roulette_odds(errors) if method == "roulette" else rank_odds(errors)
    return rng.choice(len(errors), size=count, p=odds)


def survivors(errors: np.ndarray, elitism: int, replacement: Replacement) -> np.ndarray:
    """The indices, best first, of those who pass on unchanged. Children take the other places.

    Generational replacement keeps only the elite; steady-state replaces only the worst fifth. There is
    always room for one child.
    """
    size = len(errors)
    kept = elitism if replacement == "generational" else max(elitism, int(size * (1 - STEADY_STATE_SHARE)))
    return np.argsort(errors, kind="stable")[: min(kept, size - 1)]
