"""Copy the headline table from metrics/leaderboard.md into the README. `make results` runs this."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def refreshed() -> str:
    table = (ROOT / "metrics/leaderboard.md").read_text("utf-8").split("\n\n")[1]
    readme = (ROOT / "README.md").read_text("utf-8")
    return re.sub(
        r"(?s)(?<=<!-- headline -->\n).*?(?=<!-- /headline -->)", lambda _: f"\n{table}\n\n", readme
    )


if __name__ == "__main__":
    (ROOT / "README.md").write_text(refreshed(), "utf-8", newline="\n")
