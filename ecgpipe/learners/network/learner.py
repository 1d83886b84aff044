"""The settings that the network learners share."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ecgpipe.learners.base import Learner, Problem
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.units import Activation, Loss
from ecgpipe.settings import NonNegative, PositiveCount

LayerSizes = tuple[Annotated[PositiveCount, Field(le=10_000)], ...]


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkLearner(Learner):
    """A network with biases and one output for each class.

    activation: of the hidden neurons: sigmoid, tanh or relu.
    loss: squared_error of sigmoid outputs, or cross_entropy of softmax outputs.
    weight_decay: half this times the sum of squared weights is added to the training error.
    """

    activation: Activation = "relu"
    loss: Loss = "cross_entropy"
    weight_decay: NonNegative = 1e-3


@dataclass(eq=False, repr=False, kw_only=True)
class LayeredLearner(NetworkLearner):
    """Each layer feeds all of the next.

    hidden_layer_sizes: neurons in each hidden layer; an empty list gives a linear model.
    """

    hidden_layer_sizes: LayerSizes = (64,)

    def _network(self, problem: Problem) -> Network:
        sizes = (problem.train.X.shape[1], *self.hidden_layer_sizes, problem.n_classes)
        return Network(sizes, self.activation, self.loss)
