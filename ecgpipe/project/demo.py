"""A whole project on a simulated cohort, which needs no download."""

from pathlib import Path

from ecgpipe.project.init import edit_params, init_project
from ecgpipe.records.simulate import write_cohort

COHORT = "simulated-ecgs"
STUDY = {
    "source": {
        "kind": "annotated",
        "watch": COHORT,
        "simulated": True,
        "classes": {"N": "N", "S": "A", "V": "V"},
    },
    "representation": ["rhythm", "shape"],
}


def make_demo_project(folder: Path) -> None:
    init_project(folder)
    write_cohort(folder / COHORT, patients=16, seconds=60)
    edit_params(folder, lambda params: params.update(studies={"simulated": STUDY}))
