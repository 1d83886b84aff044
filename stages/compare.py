from ecgpipe.console import StudyName, run


def main(study: StudyName) -> None:
    """Compare a study's learners by a paired bootstrap, and draw its figures in data/reports/STUDY."""
    from ecgpipe.pipeline.compare import compare
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("compare", study):
        compare(study)


if __name__ == "__main__":
    run(main)
