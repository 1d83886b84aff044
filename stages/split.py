from ecgpipe.console import StudyName, run


def main(study: StudyName) -> None:
    """Split a study into train, validation and test, check the split, and write data/splits/STUDY."""
    from ecgpipe.pipeline.split import split
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("split", study):
        split(study)


if __name__ == "__main__":
    run(main)
