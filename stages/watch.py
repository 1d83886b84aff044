from ecgpipe.console import run


def main(name: str) -> None:
    """Write a digest of a folder in watched.json to data/watch, so that an edit there reruns its study."""
    from ecgpipe.pipeline.watch import watch

    watch(name)


if __name__ == "__main__":
    run(main)
