"""Selection and crossover for a population that is one array, with a chromosome a row."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ecgpipe.evolution.selection import Selection, select
from ecgpipe.evolution.variation import blend, draw_cuts, k_point_mask


@dataclass(frozen=True)
class Brood:
    """Row i of `children` is shares[i] * (chromosome first[i]) + (1 - shares[i]) * (chromosome second[i])."""

    children: np.ndarray
    first: np.ndarray
    second: np.ndarray
    shares: np.ndarray


def breed(
    population: np.ndarray,
    errors: np.ndarray,
    count: int,
    rng: np.random.Generator,
    *,
    selection: Selection = "tournament",
    tournament_size: int = 3,
    crossover: Literal["k_point", "blend"] = "k_point",
    probability: float = 1.0,
    points: int = 1,
    blocks: np.ndarray | None = None,
) -> Brood:
    """`count` children, two from each pair of parents, yet to be mutated.

    A pair crosses with `probability`, and is copied otherwise. `blocks` holds the lengths of the runs of
    genes that k-point crossover must keep whole. Whole numbers can cross by k-point only.
    """
    pairs, length = (count + 1) // 2, population.shape[1]
    a, b = select(errors, 2 * pairs, selection, rng, tournament_size).reshape(2, pairs)
    crosses = rng.random((pairs, 1)) < probability
    if crossover == "blend":
        shares = np.where(crosses, rng.random((pairs, 1)), 1).astype(population.dtype)
    else:
        places = length if blocks is None else len(blocks)
        from_a = ~(crosses & k_point_mask(draw_cuts(places, points, pairs, rng), places))
        shares = (from_a if blocks is None else from_a.repeat(blocks, axis=1)).astype(population.dtype)
    # With shares of 0 and 1, blending is k-point crossover.
    children = np.concatenate(blend(population[a], population[b], shares))[:count]
    shares = np.broadcast_to(np.concatenate([shares, shares])[:count], children.shape)
    return Brood(children, np.concatenate([a, b])[:count], np.concatenate([b, a])[:count], shares)
