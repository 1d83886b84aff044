"""A model of records that can have several labels at once."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.predictors.base import Predictor


@dataclass(frozen=True)
class EachLabel(Predictor):
    """One two-class model for each label. A row's probabilities need not sum to 1."""

    members: tuple[Predictor, ...]

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([member.probabilities(X)[:, 1] for member in self.members])

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @property
    def holds_training_data(self) -> bool:
        return any(member.holds_training_data for member in self.members)
