"""A fitted scikit-learn classifier, kept as a skops archive.

skops builds only the types that are trusted, so loading runs no code from the file. It does not look at
their contents, so the indices and shapes that scikit-learn's compiled code follows are checked here.
"""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np

from ecgpipe.predictors.base import Predictor, softmax

_TREE = "sklearn.tree._tree.Tree"
_HISTOGRAM_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
# skops trusts NumPy's types and scikit-learn's public estimators. These are their inner parts.
_TRUSTED = [
    _TREE,
    _HISTOGRAM_TREE,
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
]
# The classifiers of these modules keep only weights, thresholds or means.
_KEEP_NO_ROWS = (
    "discriminant_analysis",
    "dummy",
    "ensemble",
    "linear_model",
    "naive_bayes",
    "neural_network",
    "tree",
)
# skops names objects and files in its schema by memory address or at random.
_ARBITRARY_NAME = re.compile(r'(?<="__id__": )\d+|(?<="file": ")[\w-]+')
_SCHEMA = "schema.json"


def archive_of(classifier: Any) -> np.ndarray:
    """skops's archive as bytes, renumbered and undated so that equal classifiers give equal files."""
    from skops.io import dumps

    numbers: dict[str, str] = {}
    buffer = io.BytesIO()
    with ZipFile(io.BytesIO(dumps(classifier))) as dumped, ZipFile(buffer, "w") as archive:
        schema = _ARBITRARY_NAME.sub(
            lambda found: numbers.setdefault(found[0], str(len(numbers) + 1)), dumped.read(_SCHEMA).decode()
        )
        for name in dumped.namelist():
            stem, dot, suffix = name.partition(".")
            member = ZipInfo(numbers.get(stem, stem) + dot + suffix)
            archive.writestr(member, schema if name == _SCHEMA else dumped.read(name))
    return np.frombuffer(buffer.getvalue(), np.uint8)


@dataclass(frozen=True)
class StoredEstimator(Predictor):
    archive: np.ndarray
    """From `archive_of`, for a classifier that was fitted on the class numbers 0, 1, ..."""
    class_weights: np.ndarray
    """Each class's probability is multiplied by its weight."""
    sharpness: float = 1.0
    """Multiplies the scores before they become probabilities."""

    def __post_init__(self) -> None:
        for part, n_inputs in _parts(self.classifier):
            _check_indices(part, n_inputs)

    @cached_property
    def classifier(self) -> Any:
        from skops.io import loads

        try:
            with ZipFile(io.BytesIO(self.archive.tobytes())) as archive:
                if sum(member.file_size for member in archive.infolist()) > self.archive.nbytes:
                    raise ValueError("its archive is compressed")
            return loads(self.archive.tobytes(), trusted=_TRUSTED)
        except Exception as error:  # A damaged archive can fail anywhere in skops or scikit-learn.
            reason = str(error).partition("\n")[0].rstrip(".")
            raise ValueError(f"the scikit-learn classifier cannot be loaded ({reason})") from None

    def scores(self, X: np.ndarray) -> np.ndarray:
        """A column for each class: log probabilities, or else the values of the decision function."""
        X = np.asarray(X, np.float64)
        if hasattr(self.classifier, "predict_proba"):
            return np.log(np.maximum(self.classifier.predict_proba(X), np.finfo(float).tiny))
        values = self.classifier.decision_function(X)
        return values if values.ndim == 2 else np.column_stack([-values, values])

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        if not len(X):
            return np.empty((0, len(self.class_weights)))
        return softmax(self.sharpness * self.scores(X) + np.log(self.class_weights))

    @property
    def size(self) -> int:
        """The nodes of its trees, and the values in its arrays of floats."""
        parts = [part for part, _ in _parts(self.classifier)]
        nodes = sum(len(_nodes(part)) for part in parts if _type_name(part) in (_TREE, _HISTOGRAM_TREE))
        return nodes or sum(
            part.size for part in parts if isinstance(part, np.ndarray) and part.dtype.kind == "f"
        )

    @property
    def holds_training_data(self) -> bool:
        kind = type(self.classifier)
        return kind.__module__.split(".")[1] not in _KEEP_NO_ROWS and kind.__name__ != "LinearSVC"


def _type_name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__name__}"


def _parts(root: Any) -> Iterator[tuple[Any, int]]:
    """Every object inside `root`, with the fewest inputs that any estimator around it takes."""
    pending, seen = [(root, root.n_features_in_)], set()
    while pending:
        part, n_inputs = pending.pop()
        if (id(part), n_inputs) in seen:
            continue
        seen.add((id(part), n_inputs))
        n_inputs = min(n_inputs, getattr(part, "n_features_in_", n_inputs))
        yield part, n_inputs
        inner: Iterable[Any]
        if isinstance(part, np.ndarray):
            inner = part.flat if part.dtype == object else ()
        elif isinstance(part, list | tuple | set):
            inner = part
        else:
            inner = (part if isinstance(part, dict) else getattr(part, "__dict__", {})).values()
        pending += [(each, n_inputs) for each in inner]


def _nodes(tree: Any) -> np.ndarray:
    return tree.__getstate__()["nodes"] if _type_name(tree) == _TREE else tree.nodes


def _check_indices(part: Any, n_inputs: int) -> None:
    if _type_name(part) == _TREE:
        nodes = _nodes(part)
        forks = nodes["left_child"] != -1
        sound = _is_tree(forks, nodes["left_child"], nodes["right_child"], nodes["feature"], n_inputs)
    elif _type_name(part) == _HISTOGRAM_TREE:
        nodes = _nodes(part)
        sound = _is_tree(nodes["is_leaf"] == 0, nodes["left"], nodes["right"], nodes["feature_idx"], n_inputs)
        sound = sound and not nodes["is_categorical"].any()
    elif hasattr(part, "_dual_coef_"):
        counts, n = part._n_support, len(part.support_)
        shapes = (part.support_vectors_.shape, part._dual_coef_.shape, part._intercept_.shape)
        expected = ((n, n_inputs), (len(counts) - 1, n), (len(counts) * (len(counts) - 1) // 2,))
        sound = shapes == expected and counts.min() >= 0 and counts.sum() == n
    else:
        return
    if not sound:
        raise ValueError("the scikit-learn classifier refers to a node, vector or input that it lacks")


def _is_tree(
    forks: np.ndarray, left: np.ndarray, right: np.ndarray, column: np.ndarray, n_inputs: int
) -> bool:
    """Children come after their parent and within the tree, so that every walk ends at a leaf."""
    parents, children, columns = np.flatnonzero(forks), np.stack([left[forks], right[forks]]), column[forks]
    inside = (children > parents) & (children < len(forks)) & (columns >= 0) & (columns < n_inputs)
    return len(forks) > 0 and bool(inside.all())
