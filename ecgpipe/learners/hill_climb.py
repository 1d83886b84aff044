"""A (1 + λ) evolution strategy on a layered network, with a step size for each weight (Rechenberg 1973)."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.evolution.variation import noise
from ecgpipe.learners.base import Problem
from ecgpipe.learners.network.climber import climb
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.gradient_free import GradientFreeLearner, Progress, Rounds
from ecgpipe.learners.network.tiles import Tiles
from ecgpipe.settings import PositiveCount

_CHILDREN_A_ROUND = 4000


@dataclass(eq=False, repr=False, kw_only=True)
class HillClimbClassifier(GradientFreeLearner):
    """One parent has children that each differ from it in one weight, and the best of them all survives.

    children: how many the parent has in each generation.
    """

    generations: PositiveCount = 300_000
    children: PositiveCount = 2

    def _search(self, network: Network, problem: Problem, scales: np.ndarray) -> Rounds:
        return _Climb(self, network, problem, scales, max(1, _CHILDREN_A_ROUND // self.children))


class _Climb(Rounds):
    settings: HillClimbClassifier

    def start(self, rng: np.random.Generator) -> Progress:
        return Progress(self.random_weights(rng)[None], self.scales)

    def run_round(
        self, state: Progress, tiles: Tiles, generations: int, rng: np.random.Generator
    ) -> Progress:
        weights, steps = state.weights.copy(), state.scales.copy()
        genes = rng.integers(len(steps), size=(generations, self.settings.children))
        draws = noise(self.settings.mutation, genes.shape, rng)
        climb(self.network, tiles, weights[0], steps, genes, draws, self.weight_decay(state))
        return Progress(weights, steps, evaluations=state.evaluations + 1 + genes.size)
