"""The champion stage: blend a study's best learners, and score the blend as any learner is scored."""

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.paths import CHAMPION, StudyPaths
from ecgpipe.output import write_json
from ecgpipe.params import read_params
from ecgpipe.pipeline.evaluate import evaluate
from ecgpipe.scoring.applying import read_study_model
from ecgpipe.training.blend import blend
from ecgpipe.training.saving import save_model


def champion(study: str) -> None:
    params = read_params()
    may_hold_data = params.block("studies", study).get("champion_may_hold_data", False)
    data, paths = Dataset.open(study), StudyPaths(study)
    own, members = data.description.preprocessing, {}
    for name in params.learners:
        predictor, reads = read_study_model(paths.model(name), data)
        if reads == own and (may_hold_data or not predictor.holds_training_data):
            members[name] = predictor
    blended, shares = blend(data, members)
    checksum = save_model(paths.model(CHAMPION), blended, data.description, CHAMPION, own)
    details = {
        "model_sha256": checksum,
        "repeats": 1,
        "search": {"shares": shares},
        "learners": list(params.learners),
    }
    write_json(paths.details(CHAMPION), details, indent=None)
    evaluate(study, CHAMPION)
