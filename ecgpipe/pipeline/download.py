"""The download stage: list a study's records, and bring PhysioNet's into the download cache."""

from ecgpipe.console import progress
from ecgpipe.datasets.cohort import Catalogues, classes_of
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.datasets.study import load_study_settings
from ecgpipe.output import write_text
from ecgpipe.pipeline.stamps import under_dvc
from ecgpipe.pipeline.watch import files_unchanged
from ecgpipe.sources.noise import NOISE


def download(name: str) -> None:
    study = load_study_settings(name)
    with files_unchanged(name, study.folders, under_dvc()) as digests:
        sources, external = (
            {key: source.catalogue() for key, source in named.items()}
            for named in (study.named_sources, study.external)
        )
    classes_of(sources)
    noise = {"noise": NOISE} if "noise" in study.augment else {}
    for key, catalogue in [*sources.items(), *external.items(), *noise.items()]:
        with progress(f"{name}: files of {key}") as show:
            catalogue.fetch(on_progress=show)
    listed = Catalogues(sources=sources, external=external, own_files=digests)
    write_text(StudyPaths(name).catalogue, listed.model_dump_json() + "\n")
