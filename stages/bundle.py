from ecgpipe.console import Jobs, StudyName, run


def main(study: StudyName, jobs: Jobs = 0) -> None:
    """Build the small model that the package ships, and its model card, in ecgpipe/bundled."""
    from ecgpipe.params import load_params
    from ecgpipe.pipeline.bundle import bundle

    bundle(study, *load_params().bundled_model(study), jobs or -1)


if __name__ == "__main__":
    run(main)
