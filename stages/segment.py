from ecgpipe.console import Jobs, StudyName, run


def main(study: StudyName, jobs: Jobs = 0) -> None:
    """Find a study's beats with Pan-Tompkins, and write their 401 values and features to data/beats/STUDY.

    The detector's scores go to metrics/STUDY/detector.json.
    """
    from ecgpipe.params import load_params
    from ecgpipe.pipeline.segment import segment_study

    segment_study(study, load_params().study(study), jobs or -1)


if __name__ == "__main__":
    run(main)
