"""A chromosome is a row of genes in [0, 1]. It decodes to a kernel and C."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.evolution.variation import noise
from ecgpipe.predictors.kernels import COMPOSITIONS, FAMILIES, MAX_DEGREE, Kernel, formula

# Genes map onto these ranges on a log scale.
RANGES = {
    "C": (0.03, 3000.0),
    "gamma": (0.02, 50.0),
    "offset": (0.1, 10.0),
    "degree": (2, MAX_DEGREE),
    "power": (0.1, 10.0),
    "c": (0.1, 10.0),
    "damping": (0.05, 2.0),
}
# Parameters are rounded, so that candidates which hardly differ are trained once, and the formula is exact.
SIGNIFICANT_DIGITS = 2

# Families share their parameters' genes, so a kernel that changes family keeps its width.
_PART = ("family", "gamma", "offset", "degree", "power")
GENES = (
    "C",
    *(f"k1.{name}" for name in _PART),
    "composition",
    "c",
    "damping",
    *(f"k2.{name}" for name in _PART),
)
_FAMILY, _COMPOSITION = GENES.index("k1.family"), GENES.index("composition")
_CHOICES = np.isin(GENES, ["k1.family", "k2.family", "composition"])
# Founders have a small C, at which even kernels that fit badly converge.
_FOUNDER_C = 0.35


@dataclass(frozen=True)
class Candidate:
    kernel: Kernel
    C: float

    @property
    def key(self) -> tuple[str, float]:
        return formula(self.kernel), self.C

    @property
    def family(self) -> str:
        """All compositions count as one more family."""
        return str(self.kernel["name"]) if self.kernel["name"] in FAMILIES else "composition"


def _value(name: str, gene: float) -> float:
    low, high = RANGES[name]
    value = low * (high / low) ** gene
    return round(value) if name == "degree" else float(f"{value:.{SIGNIFICANT_DIGITS}g}")


def _choose(options: tuple[str, ...], gene: float) -> str:
    return options[min(int(gene * len(options)), len(options) - 1)]


@dataclass(frozen=True)
class KernelEncoding:
    """The lower half of the composition gene means none: a plain kernel of one family."""

    families: tuple[str, ...]
    compositions: tuple[str, ...]

    def decode(self, chromosome: np.ndarray) -> Candidate:
        genes = dict(zip(GENES, chromosome.tolist(), strict=True))

        def part(prefix: str) -> Kernel:
            family = _choose(self.families, genes[f"{prefix}.family"])
            values = {name: _value(name, genes[f"{prefix}.{name}"]) for name in FAMILIES[family].parameters}
            return {"name": family, **values}

        kernel = part("k1")
        if self.compositions and genes["composition"] >= 0.5:
            composition = _choose(self.compositions, 2 * genes["composition"] - 1)
            form = COMPOSITIONS[composition]
            kernel = {"name": composition, **{name: _value(name, genes[name]) for name in form.parameters}}
            kernel |= {prefix: part(prefix) for prefix in form.parts}
        return Candidate(kernel, _value("C", genes["C"]))

    def founders(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """At least `count` chromosomes: one for each family and each composition, then random ones."""
        n_plain, n_composed = len(self.families), len(self.compositions)
        chromosomes = rng.random((max(count, n_plain + n_composed), len(GENES)))
        chromosomes[: n_plain + n_composed, ~_CHOICES] = 0.5
        chromosomes[: n_plain + n_composed, GENES.index("C")] = _FOUNDER_C
        chromosomes[:n_plain, _FAMILY] = (np.arange(n_plain) + 0.5) / n_plain
        chromosomes[:n_plain, _COMPOSITION] = 0.25
        composed = 0.5 + 0.5 * (np.arange(n_composed) + 0.5) / max(n_composed, 1)
        chromosomes[n_plain : n_plain + n_composed, _COMPOSITION] = composed
        return chromosomes


def nudge(chromosomes: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
    """Every number takes a normal step, and the form of the kernel stays."""
    return (chromosomes + scale * ~_CHOICES * noise("normal", chromosomes.shape, rng)).clip(0, 1)


def mutate(chromosomes: np.ndarray, rate: float, scale: float, rng: np.random.Generator) -> np.ndarray:
    """With chance `rate`, a number takes a normal step and a choice is drawn afresh."""
    shape = chromosomes.shape
    changed = np.where(_CHOICES, rng.random(shape), nudge(chromosomes, scale, rng))
    return np.where(rng.random(shape) < rate, changed, chromosomes)
