"""A whole project on a simulated cohort, which needs no download."""

from pathlib import Path

from ecgpipe.project.init import edit_params, init_project
from ecgpipe.records.simulate import write_cohort

COHORT = "simulated-ecgs"
STUDY = {
    "source": {"kind": "manifest", "watch": COHORT, "simulated": True},
    "leads": ["II", "V2"],
    "representation": ["waves"],
    "classify": "beats",
    "measure": "macro_f1",
    "note": "Infarction against normal, in made-up patients: it shows the pipeline, not what a model can do.",
}


def make_demo_project(folder: Path) -> None:
    init_project(folder)
    write_cohort(folder / COHORT, patients=60, seconds=30)
    with (folder / ".gitignore").open("a", encoding="utf-8", newline="\n") as file:
        file.write(
            f"!/{COHORT}/\n"
        )  # Nobody is exposed by simulated records, and queued experiments need them.
    edit_params(folder, lambda params: params.update(studies={"simulated": STUDY}))
