"""Draw beats and patients so that every class keeps its share."""

from collections.abc import Iterator

import numpy as np

_TRIALS = 200


def even_quotas(codes: np.ndarray, most: int) -> Iterator[tuple[np.ndarray, int]]:
    """Each class's rows and how many to keep, so that `most` are shared as evenly as the classes allow."""
    members = sorted((np.flatnonzero(codes == code) for code in np.unique(codes)), key=len)
    for index, rows in enumerate(members):
        quota = max(1, min(len(rows), most // (len(members) - index)))
        most -= quota
        yield rows, quota


def _draw(codes: np.ndarray, fractions: np.ndarray, least: int, rng: np.random.Generator) -> np.ndarray:
    held = np.zeros(len(codes), bool)
    for code in np.unique(codes):
        rows = rng.permutation(np.flatnonzero(codes == code))
        wanted = max(least, round(fractions[code] * len(rows))) if fractions[code] > 0 else 0
        held[rows[: min(wanted, len(rows) - 1)]] = True
    return held


def hold_out(
    codes: np.ndarray, groups: np.ndarray | None, fraction: float | np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """True for the rows held out: about `fraction` of each class, in whole groups if there are groups.

    No class is held out entirely. Where beats are labelled one by one, a few patients own most of a rare
    class, so the most even of many random draws is taken. `fraction` may give a share for each class.
    """
    fractions = np.resize(fraction, codes.max() + 1)
    if groups is None:
        return _draw(codes, fractions, 0, rng)

    names, member = np.unique(groups, return_inverse=True)
    counts = np.zeros((len(names), codes.max() + 1))
    np.add.at(counts, (member, codes), 1)
    counts, fractions = counts[:, counts.any(axis=0)], fractions[counts.any(axis=0)]
    main_class = counts.argmax(axis=1)
    best, least = None, np.inf
    for _ in range(_TRIALS):
        chosen = _draw(main_class, fractions, 1, rng)
        if not chosen.any():
            chosen[rng.integers(len(names))] = True
        share = counts[chosen].sum(axis=0) / counts.sum(axis=0)
        cost = np.square(share - fractions).sum() + ((share == 0) & (fractions > 0)).sum()
        if share.max() < 1 and cost < least:
            best, least = chosen, cost
    if best is None:
        raise ValueError("No group can be held out to validate without taking a whole class from training.")
    return best[member]
