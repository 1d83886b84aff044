from ecgpipe.console import StudyName, run


def main(study: StudyName) -> None:
    """Compare a study's learners by a paired bootstrap, and draw its figures in data/reports/STUDY."""
    from ecgpipe.report.compare import compare

    compare(study)


if __name__ == "__main__":
    run(main)
