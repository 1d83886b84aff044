"""The parts of gradient descent with momentum that do not depend on the wiring."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy import float32 as f32
from pydantic import Field

from ecgpipe.jit import kernel
from ecgpipe.settings import NonNegative

Momentum = Annotated[NonNegative, Field(lt=1)]
LEARNING_RATE = 0.02
# Longer gradients are shortened to this, so that thousands of correlated inputs cannot make training diverge.
LONGEST_GRADIENT = 2.0
# Smaller weights and velocities become zero before they can decay into slow subnormal numbers.
_NEGLIGIBLE = f32(1e-15)


class Descent(NamedTuple):
    learning_rate: float
    momentum: float
    weight_decay: float


def mean_error(total: float, count: int) -> float:
    """Infinity, the worst error, for a network that has overflowed."""
    return total / count if math.isfinite(total) else math.inf


@kernel
def descend(weights: np.ndarray, velocity: np.ndarray, gradient: np.ndarray, descent: Descent) -> None:
    """v = momentum * v - learning_rate * (gradient + weight_decay * w), then w += v. In place."""
    square = f32(0)
    for i in range(len(gradient)):
        square += gradient[i] * gradient[i]
    length = np.sqrt(square)
    rate = f32(descent.learning_rate * (LONGEST_GRADIENT / length if length > LONGEST_GRADIENT else 1.0))
    momentum, decay = f32(descent.momentum), f32(descent.learning_rate * descent.weight_decay)
    for i in range(len(weights)):
        move = momentum * velocity[i] - rate * gradient[i] - decay * weights[i]
        moved = weights[i] + move
        velocity[i] = f32(0) if abs(move) < _NEGLIGIBLE else move
        weights[i] = f32(0) if abs(moved) < _NEGLIGIBLE else moved
