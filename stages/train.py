"""One subcommand for each learner: `python -m stages.train ga holter`."""

import inspect
import sys

from ecgpipe.console import Jobs, StudyName, new_app, plain_errors
from ecgpipe.errors import InputError
from ecgpipe.learners.base import Learner
from ecgpipe.learners.registry import learner_class, learner_names
from ecgpipe.params import load_params
from ecgpipe.training.train import train

app = new_app(
    "Train one learner on one study, and write its model, predictions, learning curve and metrics. "
    "Its settings are its block under `learners` in params.yaml. A block named LEARNER_SOMETHING, "
    "such as topology_list, is run by that name."
)


def add_command(block: str) -> None:
    def command(study: StudyName, jobs: Jobs = 0) -> None:
        params = load_params()
        params.study(study)
        settings = params.learner(block)
        train(study, block, settings.estimator, settings.repeats, jobs or -1)

    try:
        lineage = [kind for kind in learner_class(block).__mro__ if issubclass(kind, Learner)]
    except InputError:
        lineage = [Learner]  # Reading params.yaml will name the mistake.
    docs = [(inspect.getdoc(kind) or "").split("\n\n") for kind in lineage]
    meanings = "\n".join(paragraph for doc in docs[:-1] for paragraph in doc[1:])
    app.command(block, help=f"{docs[0][0]}\n\n\b\n{meanings}")(plain_errors(command))


if __name__ == "__main__":
    for name in dict.fromkeys([*learner_names(), *(word for word in sys.argv[1:2] if word[:1].isalpha())]):
        add_command(name)
    app()
