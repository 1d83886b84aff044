from ecgpipe.console import run


def main() -> None:
    """Score the findings of `ecgpipe.analyse` on patients whom no shipped model has seen."""
    from ecgpipe.pipeline.findings import findings
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("findings"):
        findings()


if __name__ == "__main__":
    run(main)
