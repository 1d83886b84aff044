"""Write a study's model with all that is needed to apply it elsewhere."""

from dataclasses import asdict
from pathlib import Path

from ecgpipe.datasets.description import Description
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.file import write_model

_STORED = {"study", "classes", "symbols", "labels_records", "several_labels", "leaks_patients", "simulated"}


def save_model(
    path: Path, predictor: Predictor, description: Description, learner: str, preprocessing: Preprocessing
) -> str:
    """Returns the model's checksum."""
    metadata = description.model_dump(include=_STORED) | {
        "learner": learner,
        "preprocessing": asdict(preprocessing),
        "input_names": description.input_names(preprocessing),
    }
    return write_model(path, predictor, metadata)
