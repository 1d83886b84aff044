from ecgpipe.console import StudyName, run


def main(learner: str, study: StudyName) -> None:
    """Score a trained learner on the study's test patients and external sources, and write metrics/STUDY."""
    from ecgpipe.pipeline.evaluate import evaluate
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("evaluate", study):
        evaluate(study, learner)


if __name__ == "__main__":
    run(main)
