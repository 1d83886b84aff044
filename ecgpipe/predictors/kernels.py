"""SVM kernels and their compositions, as functions of a few measures of each pair of beats.

A kernel is a JSON object, such as {"name": "gaussian", "gamma": 0.5} or
{"name": "sum", "c": 2, "k1": {...}, "k2": {...}}. Measures are means over the inputs, not sums, so that one
range of parameters suits any number of inputs.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ecgpipe.jit import kernel as compiled

Kernel = dict[str, Any]
Measures = Mapping[str, np.ndarray]

# Without this, the distance from a beat to itself would be the square root of a rounding error.
_JUST_UNDER_ONE = 1 - 1e-13
_ROWS_IN_CACHE = 16


@compiled
def _manhattan(X: np.ndarray, Y: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, len(X), _ROWS_IN_CACHE):
        for j in range(len(Y)):
            for i in range(start, min(start + _ROWS_IN_CACHE, len(X))):
                total = 0.0
                for column in range(X.shape[1]):
                    total += abs(X[i, column] - Y[j, column])
                out[i, j] = total / X.shape[1]


class Pairs(dict[str, np.ndarray]):
    """Measures of every row of X with every row of Y, each computed when it is first asked for."""

    NAMES = ("dot", "squared", "distance", "manhattan", "log_norms")

    def __init__(self, X: np.ndarray, Y: np.ndarray) -> None:
        self._X, self._Y = np.ascontiguousarray(X, np.float64), np.ascontiguousarray(Y, np.float64)

    def __missing__(self, name: str) -> np.ndarray:
        X, Y = self._X, self._Y
        if name == "dot":
            value = X / X.shape[1] @ Y.T
        elif name == "distance":
            value = np.sqrt(self["squared"])
        elif name == "manhattan":
            value = np.empty((len(X), len(Y)))
            _manhattan(X, Y, value)
        else:
            x, y = (np.einsum("ij,ij->i", rows, rows) / X.shape[1] for rows in (X, Y))
            if name == "log_norms":
                value = np.add.outer(np.log1p(x), np.log1p(y))
            else:
                value = np.add.outer(_JUST_UNDER_ONE * x, _JUST_UNDER_ONE * y) - 2 * self["dot"]
                np.maximum(value, 0, out=value)
        self[name] = value
        return value


@dataclass(frozen=True)
class Form:
    formula: str
    function: Callable[..., np.ndarray]
    """Takes the measures, then by name the parameters and the matrices of its parts."""
    parameters: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()


FAMILIES = {
    "linear": Form("⟨x,y⟩", lambda m: m["dot"]),
    "polynomial": Form(
        "({gamma} ⟨x,y⟩ + {offset})^{degree}",
        lambda m, gamma, offset, degree: reduce(np.multiply, [gamma * m["dot"] + offset] * degree),
        ("gamma", "offset", "degree"),
    ),
    "sigmoid": Form(
        "tanh({gamma} ⟨x,y⟩ − {offset})",
        lambda m, gamma, offset: np.tanh(gamma * m["dot"] - offset),
        ("gamma", "offset"),
    ),
    "gaussian": Form("exp(−{gamma} ‖x−y‖²)", lambda m, gamma: np.exp(-gamma * m["squared"]), ("gamma",)),
    "laplacian": Form("exp(−{gamma} ‖x−y‖)", lambda m, gamma: np.exp(-gamma * m["distance"]), ("gamma",)),
    "rational_quadratic": Form(
        "(1 + {gamma} ‖x−y‖²)^−{power}",
        lambda m, gamma, power: np.exp(-power * np.log(1 + gamma * m["squared"])),
        ("gamma", "power"),
    ),
    "inverse_multiquadric": Form(
        "1/√(1 + {gamma} ‖x−y‖²)", lambda m, gamma: 1 / np.sqrt(1 + gamma * m["squared"]), ("gamma",)
    ),
    # Stationary, as it depends on x − y alone, but not radial: it changes when the axes turn.
    "manhattan": Form("exp(−{gamma} ‖x−y‖₁)", lambda m, gamma: np.exp(-gamma * m["manhattan"]), ("gamma",)),
}
COMPOSITIONS = {
    "scaled": Form("{c} · {k1}", lambda m, c, k1: c * k1, ("c",), ("k1",)),
    "weighted": Form(
        "((1 + ‖x‖²)(1 + ‖y‖²))^−{damping} · {k1}",
        lambda m, damping, k1: np.exp(-damping * m["log_norms"]) * k1,
        ("damping",),
        ("k1",),
    ),
    "exponential": Form("exp({c} · {k1})", lambda m, c, k1: np.exp(c * k1), ("c",), ("k1",)),
    "product": Form("{k1} · {k2}", lambda m, k1, k2: k1 * k2, (), ("k1", "k2")),
    "sum": Form("{k1} + {c} · {k2}", lambda m, c, k1, k2: k1 + c * k2, ("c",), ("k1", "k2")),
}
FORMS = FAMILIES | COMPOSITIONS
MAX_DEGREE = 5


def gram(kernel: Kernel, measures: Measures) -> np.ndarray:
    """The kernel's value for each pair. Overflow gives infinity or NaN, and no warning."""
    form = FORMS[kernel["name"]]
    parts = {name: gram(kernel[name], measures) for name in form.parts}
    with np.errstate(all="ignore"):
        return form.function(measures, **{name: kernel[name] for name in form.parameters}, **parts)


def formula(kernel: Kernel) -> str:
    form = FORMS[kernel["name"]]
    parts = {name: formula(kernel[name]) for name in form.parts}
    return form.formula.format(**{name: f"{kernel[name]:g}" for name in form.parameters}, **parts)


def is_kernel(kernel: object, forms: Mapping[str, Form] = FORMS) -> bool:
    """Whether a value from a model file is a family, or a composition of families."""
    if not isinstance(kernel, dict) or str(kernel.get("name")) not in forms:
        return False
    form, degree = forms[kernel["name"]], kernel.get("degree", 1)
    return (
        all(isinstance(kernel.get(name), int | float) for name in form.parameters)
        and isinstance(degree, int)
        and 1 <= degree <= MAX_DEGREE
        and all(is_kernel(kernel.get(name), FAMILIES) for name in form.parts)
    )
