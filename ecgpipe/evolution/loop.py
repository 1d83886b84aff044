"""The one loop that advances every search, a generation or an epoch at a time."""

import math
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

State = TypeVar("State")
Best = TypeVar("Best")
Row = dict[str, Any]


@dataclass
class Leader(Generic[Best]):
    """The best candidate of one generation. The loop keeps the one with the lowest `error` of all."""

    candidate: Best
    error: float
    row: Row
    """This generation's line of the learning curve."""


class Search(Protocol[State, Best]):
    """Everything that changes between generations lives in State, so that a checkpoint holds all of it."""

    def start(self, rng: np.random.Generator) -> State: ...

    def advance(self, state: State, rng: np.random.Generator) -> State: ...

    def leader(self, state: State) -> Leader[Best]: ...


@dataclass
class Run(Generic[State, Best]):
    state: State
    rng: np.random.Generator
    best: Best
    error: float = math.inf
    best_step: int = 0
    history: list[Row] = field(default_factory=list)


class Monitor:
    """Watches a run. This one does nothing; the stages' one shows progress and keeps checkpoints."""

    def resume(self) -> Run[Any, Any] | None:
        return None

    def update(self, run: Run[Any, Any], steps: int) -> None:
        """Called after each of the run's `steps`."""

    def progress(self, done: int, total: int) -> None:
        """Counts what the user set, such as generations, of which one step may hold many."""


def evolve(
    search: Search[State, Best],
    generations: int,
    rng: np.random.Generator,
    monitor: Monitor | None = None,
    patience: int | None = None,
    stride: int = 1,
) -> Run[State, Best]:
    """Run the search for its generations, or until `patience` steps bring no better leader.

    Each step calls `advance` once, which runs `stride` generations.
    """
    monitor, steps = monitor or Monitor(), math.ceil(generations / stride)
    run = monitor.resume()
    if run is None:
        state = search.start(rng)
        first = search.leader(state)
        run = Run(state, rng, deepcopy(first.candidate))
        _record(run, first)
    while len(run.history) <= steps and (patience is None or len(run.history) - run.best_step <= patience):
        run.state = search.advance(run.state, run.rng)
        _record(run, search.leader(run.state))
        monitor.progress(min((len(run.history) - 1) * stride, generations), generations)
        monitor.update(run, steps)
    return run


def _record(run: Run[State, Best], leader: Leader[Best]) -> None:
    step = len(run.history)
    if leader.error < run.error:
        # A copy, because searches reuse their buffers.
        run.best, run.error, run.best_step = deepcopy(leader.candidate), leader.error, step
    run.history.append({"step": step, **leader.row})
