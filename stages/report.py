from ecgpipe.console import run


def main() -> None:
    """Write metrics/leaderboard.md, metrics/headline.svg and data/report.html, which works offline."""
    from ecgpipe.pipeline.report import report
    from ecgpipe.pipeline.stamps import unchanged

    with unchanged("report"):
        report()


if __name__ == "__main__":
    run(main)
