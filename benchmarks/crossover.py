"""Does crossover harm the GA that evolves weights? `python -m benchmarks.crossover` prints a table.

Every run scores the same number of candidates. Only the crossover differs.
"""

import numpy as np

from benchmarks.common import workload
from benchmarks.seeds import SEEDS, spread, table_of, verdict
from ecgpipe.learners.ga import GeneticClassifier

CHOICES = {
    "none": {"crossover_probability": 0},
    "weights": {"crossover": "weights"},
    "neurons": {"crossover": "neurons"},
    "blend": {"crossover": "blend"},
}


def table(X, y, X_val, y_val) -> str:
    rows, errors = [], {}
    for name, settings in CHOICES.items():
        fits = [
            GeneticClassifier(random_state=seed, **settings).fit(X, y, X_val=X_val, y_val=y_val)
            for seed in SEEDS
        ]
        errors[name] = np.array([min(row["validation_error"] for row in fit.curve_) for fit in fits])
        rows.append(
            [
                name,
                spread([fit.curve_[-1]["train_error"] for fit in fits]),
                spread(errors[name]),
                spread([fit.score(X_val, y_val) for fit in fits]),
                "" if name == "none" else verdict(-errors[name], -errors["none"]),
            ]
        )
    header = [
        "Crossover",
        "Training error",
        "Validation error",
        "Validation accuracy",
        "Validation error against none",
    ]
    return table_of(header, rows)


if __name__ == "__main__":
    print(table(*workload()))
