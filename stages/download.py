from ecgpipe.console import StudyName, run


def main(study: StudyName) -> None:
    """List a study's records in data/raw/STUDY/catalogue.json, and fetch and verify those of PhysioNet.

    Files come from PhysioNet, or from the folder or URL in ECGPIPE_MIRROR, into the cache in ECGPIPE_CACHE.
    """
    from ecgpipe.pipeline.download import download
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("download", study):
        download(study)


if __name__ == "__main__":
    run(main)
