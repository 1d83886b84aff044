"""What Dask adds to each task, beside how long the tasks are. `python -m benchmarks cluster` runs it."""

import os
from collections.abc import Iterator
from functools import partial
from operator import add

from distributed import LocalCluster

from benchmarks.common import Row, best_time, study
from ecgpipe.learners import EvolvedSVC, TopologyClassifier
from ecgpipe.parallel import Workers

GENERATIONS, TASKS = 10, 20


def empty_generations() -> None:
    with Workers(0, 2) as workers:
        for _ in range(GENERATIONS):
            workers.map(add, range(TASKS))


def measure() -> Iterator[Row]:
    beats = study("arrhythmia")[0]
    learners = {"topology_matrix": TopologyClassifier(n_jobs=2), "svm_ga": EvolvedSVC(n_jobs=2)}
    work = {"empty tasks": empty_generations}
    for name, learner in learners.items():
        work[name] = partial(learner.fit, beats.X, beats.y, X_val=beats.X_val, y_val=beats.y_val)
    local = {name: best_time(each, 2) for name, each in work.items()}
    counts = {
        "empty tasks": GENERATIONS * TASKS,
        "topology_matrix": learners["topology_matrix"].summary_["trained"],
        "svm_ga": learners["svm_ga"].summary_["candidates_scored"],
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        os.environ["ECGPIPE_DASK"] = cluster.scheduler_address
        for name, each in work.items():
            note = f"{1000 * local[name] / counts[name]:.1f} ms a task on two threads"
            yield Row(
                f"{name}, two Dask workers",
                f"{counts[name]} tasks",
                best_time(each, 2),
                "two threads",
                local[name],
                note,
            )
        del os.environ["ECGPIPE_DASK"]
