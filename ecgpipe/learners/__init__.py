"""scikit-learn estimators. No files, no printing.

Each is imported when it is first asked for, so that training one learner loads no other.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "BackpropClassifier": "backprop",
    "BaselineClassifier": "baseline",
    "DownsampleClassifier": "downsample",
    "EvolvedSVC": "svm_ga",
    "GeneticClassifier": "ga",
    "HillClimbClassifier": "hill_climb",
    "NeatClassifier": "neat",
    "ScikitLearnClassifier": "scikit",
    "TopologyClassifier": "topology",
    "TunedBackpropClassifier": "tuned_backprop",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
