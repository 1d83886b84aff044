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
    def catalogue(self) -> Path:
        return Path("data/raw", self.study, "catalogue.json")

    @property
    def beats(self) -> Path:
        return Path("data/beats", self.study)

    @property
    def external(self) -> Path:
        """Apart from `beats`, so that a change of the external sets retrains nothing."""
        return Path("data/external", self.study)

    @property
    def splits(self) -> Path:
        return Path("data/splits", self.study)

    @property
    def report(self) -> Path:
        return REPORTS / self.study

    def model(self, learner: str) -> Path:
        return Path("data/models", self.study, f"{learner}.safetensors")

    def details(self, learner: str) -> Path:
        """What training found, for the metrics and the figures."""
        # The champion stage depends on the learners' folder, so its own file cannot lie there.
        folder = "data/champions" if learner == CHAMPION else "data/details"
        return Path(folder, self.study, learner, "details.json")

    def repeat(self, learner: str, number: int) -> Path:
        """The model of a further seed."""
        return self.details(learner).with_name(f"repeat-{number}.safetensors")

    def predictions(self, learner: str) -> Path:
        return Path("data/predictions", self.study, f"{learner}.csv")

    def resampled(self, learner: str) -> Path:
        """The bootstrap's scores and the ROC curves."""
        return Path("data/resampled", self.study, f"{learner}.json")

    def metrics(self, name: str) -> Path:
        return METRICS / self.study / f"{name}.json"

    def score(self, learner: str) -> Path:
        """The few figures that `dvc metrics` shows."""
        return METRICS / self.study / f"{learner}.yaml"

    def curve(self, learner: str) -> Path:
        return METRICS / self.study / "curves" / f"{learner}.csv"

    def confusion(self, learner: str) -> Path:
        return METRICS / self.study / "confusion" / f"{learner}.csv"
