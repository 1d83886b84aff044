import os
from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


@pytest.fixture(scope="session", autouse=True)
def never_the_real_physionet(tmp_path_factory):
    os.environ["ECGPIPE_MIRROR"] = str(tmp_path_factory.mktemp("empty-mirror"))
    os.environ["ECGPIPE_CACHE"] = str(tmp_path_factory.mktemp("downloads"))
    os.environ.pop("ECGPIPE_DASK", None)


def shared_folder(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"real data is not here: ../shared/{name}")
    return SHARED / name


@pytest.fixture(scope="session")
def mirror():
    return shared_folder("physionet")


@pytest.fixture(scope="session")
def recordings():
    return shared_folder("recordings")


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A project in which every stage has run, with every learner, in this process."""
    from ecgpipe.params import read_params
    from ecgpipe.pipeline.champion import champion
    from ecgpipe.pipeline.compare import compare
    from ecgpipe.pipeline.report import report
    from tests.projects import BY_BEAT, BY_RECORD, SEVERAL_LABELS, make_project, prepare, train_in

    leaky = {
        "source": dict(BY_RECORD["source"]),
        "representation": "raw",
        "split": {"by": "beat", "validation": 80, "test": 80},
    }
    studies = {"beats": BY_BEAT, "records": BY_RECORD, "leaky": leaky, "labels": SEVERAL_LABELS}
    folder = make_project(tmp_path_factory.mktemp("trained") / "project", studies)
    with chdir(folder):
        learners = read_params().learners
        for study in studies:
            prepare(folder, study)
            for learner in learners:
                train_in(folder, study, learner)
            champion(study)
            compare(study)
        report()
    return folder
