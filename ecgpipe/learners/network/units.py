"""Compiled activations and losses, with their derivatives."""

from typing import Literal

import numpy as np
from numpy import float32 as f32

from ecgpipe.jit import kernel
from ecgpipe.learners.network.fastmath import exp, log, sigmoid, tanh
from ecgpipe.predictors.activations import Activation

HiddenActivation = Literal["sigmoid", "tanh", "relu"]
Loss = Literal["squared_error", "cross_entropy"]
SQUARED_ERROR, CROSS_ENTROPY = 0, 1
OUTPUT_OF = {"squared_error": "sigmoid", "cross_entropy": "softmax"}

# Beyond this a Gaussian is as good as zero, and its products would be slow subnormal numbers.
_GAUSSIAN_REACH = f32(30)
# Gradients that fade any further become subnormal numbers, on which processors are many times slower.
_LOWEST_SCORE = f32(-30)


def kernel_codes(activation: HiddenActivation, loss: Loss) -> tuple[int, int]:
    """The numbers by which compiled code knows them."""
    return Activation[activation].value, SQUARED_ERROR if loss == "squared_error" else CROSS_ENTROPY


@kernel
def activate_with(sums: np.ndarray, activation: int, parameter: f32) -> None:
    """Turn a flat array of sums into activations, in place, as `predictors.activations.FUNCTIONS` do."""
    if activation == Activation.sigmoid.value:
        for i in range(len(sums)):
            sums[i] = sigmoid(parameter * sums[i])
    elif activation == Activation.tanh.value:
        for i in range(len(sums)):
            sums[i] = tanh(parameter * sums[i])
    elif activation == Activation.relu.value:
        for i in range(len(sums)):
            sums[i] = sums[i] if sums[i] > 0 else parameter * sums[i]
    elif activation == Activation.gaussian.value:
        for i in range(len(sums)):
            square = parameter * parameter * sums[i] * sums[i]
            sums[i] = exp(-(_GAUSSIAN_REACH if square > _GAUSSIAN_REACH else square))


@kernel
def activate(sums: np.ndarray, activation: int) -> None:
    """The same with the activation's plain parameter."""
    activate_with(sums, activation, f32(0) if activation == Activation.relu.value else f32(1))


@kernel
def through_activation(slopes: np.ndarray, values: np.ndarray, activation: int) -> None:
    """Turn the error's slopes by the activations `values` into its slopes by their sums, in place."""
    if activation == Activation.sigmoid.value:
        for i in range(len(values)):
            slopes[i] *= values[i] * (f32(1) - values[i])
    elif activation == Activation.tanh.value:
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
    if loss == SQUARED_ERROR:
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
