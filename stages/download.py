from ecgpipe.console import StudyName, run


def main(study: StudyName) -> None:
    """Fetch and verify a study's records, and list them in data/raw/STUDY/catalogue.json.

    Files come from PhysioNet, or from the folder or URL in ECGPIPE_MIRROR, through the cache in ECGPIPE_CACHE.
    """
    from ecgpipe.params import load_params
    from ecgpipe.pipeline.download import download

    download(study, load_params().study(study).source)


if __name__ == "__main__":
    run(main)
