"""Correct a model's probabilities on patients that it did not train on, so that 0.8 is right 8 times in 10."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.calibrated import LEAST_PROBABILITY, Calibrated


def calibration_of(predictor: Predictor, held_out: np.ndarray, truth: np.ndarray) -> Calibrated:
    """Finds the sharpness and the biases with the lowest log loss on the `held_out` probabilities."""
    scores, wanted = np.log(held_out + LEAST_PROBABILITY), np.eye(held_out.shape[1])[truth]

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(values[0] * scores + values[1:], axis=1)
        errors = (np.exp(logs) - wanted) / len(truth)
        return -(wanted * logs).sum() / len(truth), np.append((errors * scores).sum(), errors.sum(axis=0))

    start = np.append(1.0, np.zeros(held_out.shape[1]))
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x.round(4)
    return Calibrated(float(best[0]), best[1:], predictor)
