"""One subcommand for each learner: `python -m stages.train ga holter`."""

import inspect
import sys

from ecgpipe.console import Jobs, StudyName, new_app, plain_errors
from ecgpipe.errors import InputError
from ecgpipe.learners.base import Learner
from ecgpipe.learners.registry import learner_class, learner_names
from ecgpipe.pipeline.stamps import unchanged
from ecgpipe.pipeline.train import train

app = new_app(
    "Train one learner on one study, and write its model and learning curve. "
    "Its settings are its block under `learners` in params.yaml. A block named LEARNER_SOMETHING, "
    "such as topology_list, is run by that name."
)
app.callback()(lambda: None)  # Without it, a lone subcommand would lose its name.


def add_command(block: str) -> None:
    def command(study: StudyName, jobs: Jobs = 0) -> None:
        with unchanged("train", block):
            train(study, block, jobs or -1)

    try:
        lineage = [kind for kind in learner_class(block).__mro__ if issubclass(kind, Learner)]
    except InputError:
        lineage = [
            Learner
        ]  # It may be a scikit-learn classifier. If not, reading params.yaml names the mistake.
    docs = [(inspect.getdoc(kind) or "").split("\n\n") for kind in lineage]
    meanings = "\n".join(paragraph for doc in docs[:-1] for paragraph in doc[1:])
    app.command(block, help=f"{docs[0][0]}\n\n\b\n{meanings}")(plain_errors(command))


if __name__ == "__main__":
    for name in [word for word in sys.argv[1:2] if word[:1].isalnum()] or learner_names():
        add_command(name)
    app()
