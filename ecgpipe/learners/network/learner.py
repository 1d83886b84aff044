"""The settings that the network learners share."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ecgpipe.learners.base import Learner, Problem, SelectingLearner
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.units import HiddenActivation, Loss
from ecgpipe.settings import NonNegative, Positive, PositiveCount

LayerSizes = tuple[Annotated[PositiveCount, Field(le=10_000)], ...]


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkLearner(Learner):
    """A network with biases and one output for each class.

    activation: of the hidden neurons: sigmoid, tanh or relu.
    loss: squared_error of sigmoid outputs, or cross_entropy of softmax outputs.
    weight_decay: half this times the sum of squared weights is added to the training error.
    """

    activation: HiddenActivation = "tanh"
    loss: Loss = "cross_entropy"
    weight_decay: NonNegative = 3e-4


@dataclass(eq=False, repr=False, kw_only=True)
class LayeredLearner(NetworkLearner, SelectingLearner):
    """Each layer feeds all of the next.

    hidden_layer_sizes: neurons in each hidden layer; an empty list gives a linear model.
    early_decay_factor: weight decay starts this many times stronger and falls over the run; 1 keeps it constant.
    """

    hidden_layer_sizes: LayerSizes = (64,)
    early_decay_factor: Annotated[Positive, Field(ge=1)] = 100.0

    def weight_decay_at(self, progress: float) -> float:
        """The decay when the share `progress` of the run is done. Keeping the best step thus chooses a decay too."""
        return float(self.weight_decay * self.early_decay_factor ** (1 - progress))

    def _network(self, problem: Problem) -> Network:
        sizes = (problem.train.X.shape[1], *self.hidden_layer_sizes, problem.n_classes)
        return Network(sizes, self.activation, self.loss)
