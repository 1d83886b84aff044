from ecgpipe.console import run


def main() -> None:
    """Check params.yaml, and write to data/plan what code and settings each other stage depends on."""
    from ecgpipe.pipeline.plan import plan
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("plan"):
        plan()


if __name__ == "__main__":
    run(main)
