"""Each encoding's GA beside random search. `python -m benchmarks.topology_search` prints a table.

Both train the same number of candidates, and with one seed they share their first generation. A fifth
of the training beats is kept from both, because the validation beats flatter the network that they chose.
"""

import numpy as np

from benchmarks.common import workload
from benchmarks.seeds import SEEDS, spread, table_of, verdict
from ecgpipe.datasets.confusion import macro_f1
from ecgpipe.datasets.holdout import hold_out
from ecgpipe.learners.topology.classifier import ENCODINGS, TopologyClassifier


def table(X, y, X_val, y_val, groups=None) -> str:
    held = hold_out(y, groups, 0.2, np.random.default_rng(0))
    rows = []
    for encoding in ENCODINGS:
        fitness = {}
        for search in ("random", "ga"):
            learners = (
                TopologyClassifier(encoding=encoding, search=search, random_state=s, n_jobs=-1) for s in SEEDS
            )
            fits = [learner.fit(X[~held], y[~held], X_val=X_val, y_val=y_val) for learner in learners]
            winners = [max(fit.curve_, key=lambda row: row["fitness"]) for fit in fits]
            fitness[search] = [winner["fitness"] for winner in winners]
            rows.append(
                [
                    encoding,
                    search,
                    f"{np.mean([fit.summary_['trained'] for fit in fits]):.0f}",
                    spread(fitness[search], 4),
                    spread([winner["validation_macro_f1"] for winner in winners]),
                    spread([macro_f1(y[held], fit.predict(X[held]), len(fit.classes_)) for fit in fits]),
                    spread([winner["connections"] for winner in winners], 0),
                    verdict(fitness["ga"], fitness["random"]) if search == "ga" else "",
                ]
            )
    scores = ["Fitness", "Validation macro F1", "Held-out macro F1", "Connections"]
    return table_of(["Encoding", "Search", "Trained", *scores, "Fitness against random"], rows)


if __name__ == "__main__":
    print(table(*workload()))
