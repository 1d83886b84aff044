"""scikit-learn estimators. No files, no printing."""

from ecgpipe.learners.backprop import BackpropClassifier
from ecgpipe.learners.baseline import BaselineClassifier
from ecgpipe.learners.downsample import DownsampleClassifier
from ecgpipe.learners.ga import GeneticClassifier
from ecgpipe.learners.hill_climb import HillClimbClassifier
from ecgpipe.learners.neat import NeatClassifier
from ecgpipe.learners.svm_ga import EvolvedSVC
from ecgpipe.learners.topology import TopologyClassifier
from ecgpipe.learners.tuned_backprop import TunedBackpropClassifier

__all__ = [
    "BackpropClassifier",
    "BaselineClassifier",
    "DownsampleClassifier",
    "EvolvedSVC",
    "GeneticClassifier",
    "HillClimbClassifier",
    "NeatClassifier",
    "TopologyClassifier",
    "TunedBackpropClassifier",
]
