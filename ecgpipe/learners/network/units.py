"""Activations and losses, with their derivatives. Kernels know each by its place in ACTIVATIONS or LOSSES."""

from typing import Literal, get_args

import numpy as np
from numpy import float32 as f32

from ecgpipe.jit import kernel
from ecgpipe.learners.network.fastmath import exp, log, sigmoid, tanh

Activation = Literal["sigmoid", "tanh", "relu"]
Loss = Literal["squared_error", "cross_entropy"]
ACTIVATIONS, LOSSES = get_args(Activation), get_args(Loss)
OUTPUT_OF = {"squared_error": "sigmoid", "cross_entropy": "softmax"}
_SIGMOID, _TANH, _SQUARED_ERROR = 0, 1, 0

# Gradients that fade any further become subnormal numbers, on which processors are many times slower.
_LOWEST_SCORE = f32(-30)


def kernel_codes(activation: Activation, loss: Loss) -> tuple[int, int]:
    return ACTIVATIONS.index(activation), LOSSES.index(loss)


@kernel
def activate(values: np.ndarray, activation: int) -> None:
    """Turn sums into activations, in place. `values` is flat."""
    if activation == _SIGMOID:
        for i in range(len(values)):
            values[i] = sigmoid(values[i])
    elif activation == _TANH:
        for i in range(len(values)):
            values[i] = tanh(values[i])
    else:
        for i in range(len(values)):
            values[i] = f32(0) if values[i] < 0 else values[i]


@kernel
def through_activation(slopes: np.ndarray, values: np.ndarray, activation: int) -> None:
    """Turn the error's slopes by the activations `values` into its slopes by their sums, in place."""
    if activation == _SIGMOID:
        for i in range(len(values)):
            slopes[i] *= values[i] * (f32(1) - values[i])
    elif activation == _TANH:
        for i in range(len(values)):
            slopes[i] *= f32(1) - values[i] * values[i]
    else:
        for i in range(len(values)):
            slopes[i] = slopes[i] if values[i] > 0 else f32(0)


@kernel
def output_error(
    scores: np.ndarray, y: np.ndarray, weight: np.ndarray, loss: int, spare: np.ndarray
) -> float:
    """The weighted sum of the beats' errors. `scores` (classes, beats) becomes that sum's slopes.

    Squared error is summed over sigmoid outputs; cross-entropy is that of their softmax. `spare` is
    working space of shape (2, beats).
    """
    n_classes, n = scores.shape
    total = f32(0)
    if loss == _SQUARED_ERROR:
        for c in range(n_classes):
            row, label = scores[c], np.int32(c)
            for i in range(n):
                output = sigmoid(row[i])
                miss = output - (f32(1) if y[i] == label else f32(0))
                total += weight[i] * miss * miss
                row[i] = f32(2) * weight[i] * miss * output * (f32(1) - output)
        return float(total)

    highest, odds = spare[0], spare[1]
    for i in range(n):
        highest[i], odds[i] = scores[0, i], 0
    for c in range(1, n_classes):
        row = scores[c]
        for i in range(n):
            highest[i] = row[i] if row[i] > highest[i] else highest[i]
    for c in range(n_classes):
        row, label = scores[c], np.int32(c)
        for i in range(n):
            score = row[i] - highest[i]
            total -= score * weight[i] * (f32(1) if y[i] == label else f32(0))
            row[i] = exp(_LOWEST_SCORE if score < _LOWEST_SCORE else score)
            odds[i] += row[i]
    for i in range(n):
        total += weight[i] * log(odds[i])
    for c in range(n_classes):
        row, label = scores[c], np.int32(c)
        for i in range(n):
            row[i] = weight[i] * (row[i] / odds[i] - (f32(1) if y[i] == label else f32(0)))
    return float(total)
