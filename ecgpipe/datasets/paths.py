"""Where each stage's files are, relative to the project. dvc.yaml declares the same places."""

from dataclasses import dataclass
from pathlib import Path

CHAMPION = "champion"
REPORTS = Path("data/reports")
METRICS = Path("metrics")


@dataclass(frozen=True)
class StudyPaths:
    study: str

    @property
    def raw(self) -> Path:
        return Path("data/raw", self.study)

    @property
    def catalogue(self) -> Path:
        return self.raw / "catalogue.json"

    @property
    def beats(self) -> Path:
        return Path("data/beats", self.study)

    @property
    def splits(self) -> Path:
        return Path("data/splits", self.study)

    @property
    def report(self) -> Path:
        return REPORTS / self.study

    def model(self, learner: str) -> Path:
        return Path("data/models", self.study, f"{learner}.safetensors")

    def predictions(self, learner: str) -> Path:
        return Path("data/predictions", self.study, f"{learner}.csv")

    def details(self, learner: str) -> Path:
        # The champion stage depends on the learners' folder, so its own file cannot lie there.
        return Path("data/details", self.study, "" if learner == CHAMPION else "learners", f"{learner}.json")

    def metrics(self, name: str) -> Path:
        return METRICS / self.study / f"{name}.json"

    def curve(self, learner: str) -> Path:
        return METRICS / self.study / "curves" / f"{learner}.csv"

    def confusion(self, learner: str) -> Path:
        return METRICS / self.study / "confusion" / f"{learner}.csv"
