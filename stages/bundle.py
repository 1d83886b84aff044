import json
from typing import Annotated

import typer

from ecgpipe.console import Jobs, StudyName, run


def main(
    study: StudyName,
    test: Annotated[
        bool, typer.Option(help="Without the test, only print the scores to choose settings by.")
    ] = True,
    jobs: Jobs = 0,
) -> None:
    """Build a model that the package ships, and its model card, in ecgpipe/bundled."""
    from ecgpipe.output import rounded
    from ecgpipe.pipeline.bundle import bundle
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("bundle", study):
        metrics = bundle(study, jobs or -1, test)
    if not test:
        typer.echo(json.dumps(rounded(metrics, 3)))


if __name__ == "__main__":
    run(main)
