from ecgpipe.console import StudyName, run


def main(study: StudyName) -> None:
    """Blend a study's best learners, chosen on validation alone, and write the files of a learner."""
    from ecgpipe.params import load_params
    from ecgpipe.training.champion import crown

    params = load_params()
    params.study(study)
    crown(study, params.learners)


if __name__ == "__main__":
    run(main)
