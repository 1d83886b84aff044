"""The leaderboard, made from metrics/ alone, so that it works at any commit without the data."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from ecgpipe.datasets.paths import CHAMPION, METRICS, StudyPaths
from ecgpipe.errors import InputError
from ecgpipe.git import git
from ecgpipe.report.tables import escaped, markdown, number, paired_difference, source_score, with_interval

COMPARISON = METRICS / "comparison.json"
LEGEND = (
    "Intervals are 95%, from a bootstrap over the test patients. A learner is *worse* than the best when the "
    "95% interval of their paired difference leaves out zero. The ranking only reports: nothing is chosen by it."
)
Reader = Callable[[Path], Any]


@dataclass(frozen=True)
class Board:
    study: str
    metrics: dict[str, dict[str, Any]]
    """By learner, the best test score first."""
    comparison: dict[str, dict[str, Any]]
    note: str

    @property
    def first(self) -> dict[str, Any]:
        return next(iter(self.metrics.values()))

    @property
    def caveat(self) -> str:
        simulated = "Simulated data. " if self.first.get("simulated") else ""
        leak = "Patients leak across this split, so it says nothing of new patients."
        size = self.first["test_size"]
        unseen = f"{size['patients']:,} unseen patients."
        unreadable = f" Unreadable test records, which count as misses: {size['unreadable_records']:,}."
        facts = (leak if self.first["leaks_patients"] else unseen) + unreadable * (
            size["unreadable_records"] > 0
        )
        return f"{simulated}{facts} {self.note}".strip()

    @property
    def measure(self) -> str:
        return self.first["headline"]["measure"]

    def score(self, learner: str) -> str:
        headline = self.metrics[learner]["headline"]
        return with_interval(headline["test"], headline["test_low"], headline["test_high"])

    def rows(self, earlier: Reader | None = None) -> list[dict[str, str]]:
        # A comparison holds only for the scores that it was made from.
        scores = {learner: metrics["headline"]["test"] for learner, metrics in self.metrics.items()}
        current = scores == {learner: entry["test"] for learner, entry in self.comparison.items()}
        rows = []
        for learner, metrics in self.metrics.items():
            row = {"Learner": learner, "Test (95% interval)": self.score(learner)}
            if earlier:
                then = earlier(StudyPaths(self.study).metrics(learner))
                comparable = then and then["headline"]["measure"] == metrics["headline"]["measure"]
                row["Change"] = f"{scores[learner] - then['headline']['test']:+.3f}" if comparable else "new"
                for split in ("test", "validation"):
                    row[f"{split.capitalize()} then"] = number(then["headline"][split]) if comparable else ""
            if current:
                row["Against the best"] = self.comparison[learner]["verdict"]
                row["Paired difference"] = paired_difference(self.comparison[learner])
            row |= {
                "Validation": number(metrics["headline"]["validation"]),
                "Size": f"{metrics['model_size']:,}",
            }
            for name, own in metrics.get("test_sources", {}).items():
                row[name] = source_score(own)
            for name, own in metrics.get("external", {}).items():
                row[f"External: {name}"] = source_score(own)
            if repeats := metrics.get("repeats"):
                spread = repeats["test"]
                row["Over seeds"] = (
                    f"{number(spread['mean'])} ± {number(spread['sd'])} ({repeats['seeds']} seeds)"
                )
            rows.append(row)
        return rows

    def text(self, earlier: Reader | None = None) -> str:
        return f"## {self.study}: {escaped(self.measure)}\n\n{escaped(self.caveat)}\n\n{markdown(self.rows(earlier))}"


def _on_disk(folder: Path) -> Reader:
    def read(path: Path) -> Any:
        try:
            return json.loads((folder / path).read_bytes()) if (folder / path).is_file() else None
        except ValueError:
            raise InputError(f"{path} is damaged. LearnerRun `ecgpipe repro` to write it again.") from None

    return read


def _at_revision(folder: Path, rev: str) -> Reader:
    refs = git(
        folder, "for-each-ref", "--sort=-committerdate", "--format=%(refname)", "refs/exps"
    ).stdout.split()
    # DVC keeps each experiment as a git reference that ends in its name. The newest of that name is meant.
    for name in [rev, *(ref for ref in refs if ref.endswith(f"/{rev}"))]:
        found = git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if not found.returncode:
            break
    else:
        raise InputError(f"There is no commit, branch, tag or experiment '{rev}' here.")

    def read(path: Path) -> Any:
        shown = git(folder, "show", f"{found.stdout.strip()}:./{path.as_posix()}")
        return None if shown.returncode else json.loads(shown.stdout)

    return read


def boards(folder: Path) -> list[Board]:
    """The studies and learners of params.yaml that have results."""
    try:
        params = YAML(typ="safe").load(folder / "params.yaml")
        notes = {study: str(block.get("note") or "") for study, block in params["studies"].items()}
        learners = [CHAMPION, *params["learners"]]
    except (FileNotFoundError, YAMLError, KeyError, TypeError, AttributeError):
        raise InputError(
            "There is no valid params.yaml here. LearnerRun this in an ecgpipe project."
        ) from None
    read = _on_disk(folder)
    comparison, made = read(COMPARISON) or {}, []
    for study, note in notes.items():
        found = {name: metrics for name in learners if (metrics := read(StudyPaths(study).metrics(name)))}
        if found:
            ranked = sorted(found.items(), key=lambda entry: -entry[1]["headline"]["test"])
            made.append(Board(study, dict(ranked), comparison.get(study, {}), note))
    if not made:
        raise InputError("There are no results yet. LearnerRun `ecgpipe repro` first.")
    return made


def headline_rows(all_boards: list[Board]) -> list[dict[str, str]]:
    shown = [CHAMPION, "baseline", "backprop", "ga"]
    return [
        {
            "Study": board.study + " (simulated)" * board.first.get("simulated", False),
            "Test patients": "leak from training" if board.first["leaks_patients"] else "unseen",
            "Measure": board.measure,
            **{
                name: board.score(name)
                if name == CHAMPION
                else number(board.metrics[name]["headline"]["test"])
                for name in shown
                if name in board.metrics
            },
        }
        for board in all_boards
    ]


def results_text(folder: Path, rev: str | None) -> str:
    earlier = None if rev is None else _at_revision(folder, rev)
    return "\n\n".join([*(board.text(earlier) for board in boards(folder)), LEGEND])
