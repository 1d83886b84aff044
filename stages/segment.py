from ecgpipe.console import Jobs, StudyName, run


def main(study: StudyName, jobs: Jobs = 0) -> None:
    """Find a study's beats with Pan-Tompkins, and write the inputs of its beats or records to data/beats/STUDY.

    The detector's scores, the leads read and the count of unreadable records go to metrics/STUDY/detector.json.
    """
    from ecgpipe.pipeline.segment import segment
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("segment", study):
        segment(study, jobs or -1)


if __name__ == "__main__":
    run(main)
