from ecgpipe.console import StudyName, run


def main(study: StudyName) -> None:
    """Split a study's beats into train, validation and test, check them, and write data/splits/STUDY."""
    from ecgpipe.params import load_params
    from ecgpipe.pipeline.split import split_study

    split_study(study, load_params().study(study).split)


if __name__ == "__main__":
    run(main)
