from ecgpipe.console import run


def main() -> None:
    """Score the arrhythmia champion by the EC57 beat comparison, and write metrics/ec57.json."""
    from ecgpipe.pipeline.ec57 import ec57
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("ec57"):
        ec57()


if __name__ == "__main__":
    run(main)
