import os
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
