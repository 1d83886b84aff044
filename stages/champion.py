from ecgpipe.console import StudyName, run


def main(study: StudyName) -> None:
    """Blend a study's best learners, chosen on validation alone, and write the files of a learner."""
    from ecgpipe.pipeline.champion import champion
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("champion", study):
        champion(study)


if __name__ == "__main__":
    run(main)
