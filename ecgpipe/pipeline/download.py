"""The download stage."""

from ecgpipe.console import progress
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.errors import InputError
from ecgpipe.output import write_text
from ecgpipe.sources import Source


def download(study: str, source: Source) -> None:
    paths = StudyPaths(study)
    with progress(f"{study}: files") as show:
        catalogue = source.gather(paths.raw, show)
    if not catalogue.items:
        raise InputError(f"The source of '{study}' has no records.")
    catalogue.simulated = source.simulated
    write_text(paths.catalogue, catalogue.model_dump_json(indent=1) + "\n")
