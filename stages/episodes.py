from ecgpipe.console import Jobs, run


def main(jobs: Jobs = 0) -> None:
    """Build the shipped models of ventricular tachyarrhythmia and atrial fibrillation, and their cards."""
    from ecgpipe.pipeline.episodes import episodes
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("episodes"):
        episodes(jobs or -1)


if __name__ == "__main__":
    run(main)
