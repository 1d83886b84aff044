"""Crossover and mutation of chromosomes that are arrays, with genes along the last axis."""

from typing import Literal

import numpy as np

Distribution = Literal["normal", "uniform", "laplace", "cauchy"]


def k_point_mask(cuts: np.ndarray, length: int) -> np.ndarray:
    """True for genes from the second parent. `cuts` has shape (..., k); a cut at i falls before gene i."""
    return np.logical_xor.reduce(np.arange(length) >= cuts[..., None], axis=-2)


def draw_cuts(length: int, points: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Shape (count, k): sorted, distinct cuts for `count` matings. Short chromosomes get fewer cuts."""
    points = max(0, min(points, length - 1))
    # Sorted draws from a range shortened by k - 1, then spread apart, are distinct without redrawing.
    draws = np.sort(rng.integers(1, max(2, length - points + 1), size=(count, points)), axis=1)
    return draws + np.arange(points)


def k_point(a: np.ndarray, b: np.ndarray, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    swapped = k_point_mask(cuts, a.shape[-1])
    return np.where(swapped, b, a), np.where(swapped, a, b)


def blend(a: np.ndarray, b: np.ndarray, share: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """λa + (1-λ)b and λb + (1-λ)a."""
    return share * a + (1 - share) * b, share * b + (1 - share) * a


def noise(distribution: Distribution, shape: int | tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Draws that are symmetric about zero, of scale one."""
    if distribution == "uniform":
        return rng.uniform(-1, 1, shape)
    if distribution == "laplace":
        return rng.laplace(size=shape)
    return rng.standard_cauchy(shape) if distribution == "cauchy" else rng.standard_normal(shape)


def perturb(
    genes: np.ndarray, rate: float, scales: np.ndarray, distribution: Distribution, rng: np.random.Generator
) -> None:
    """Add noise times its column's scale to each gene of a 2-D array with probability `rate`, in place."""
    # Drawing the few places is far quicker than tossing a coin for each gene.
    places = rng.choice(genes.size, rng.binomial(genes.size, rate), replace=False, shuffle=False)
    rows, columns = np.divmod(places, genes.shape[1])
    genes[rows, columns] += scales[columns] * noise(distribution, len(places), rng)


def complement(digits: np.ndarray, rate: float, rng: np.random.Generator, base: int = 2) -> np.ndarray:
    """Each digit d becomes base - 1 - d with probability `rate`. In base 2 that flips a bit."""
    return np.where(rng.random(digits.shape) < rate, base - 1 - digits, digits).astype(digits.dtype)


def flip_sparse(bits: np.ndarray, odds: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Clear about the share `rate` of the set bits, and set about as many others, in proportion to `odds`.

    If every bit were as likely to flip, a sparse chromosome would drift towards being half full.
    """
    free = odds * ~bits
    setting = rate * max(int(bits.sum()), 1) / max(free.sum(), np.finfo(float).tiny)
    return bits ^ (rng.random(bits.shape) < np.where(bits, rate, setting * free))


def toggle_one(bits: np.ndarray, odds: np.ndarray, rng: np.random.Generator) -> int:
    """The place of a bit to flip. It is as often a set bit as a clear one, which is drawn by `odds`."""
    clears = bits.all() or (bits.any() and rng.random() < 0.5)
    totals = np.cumsum(bits if clears else odds * ~bits)
    return int(np.searchsorted(totals, rng.random() * totals[-1], side="right"))
