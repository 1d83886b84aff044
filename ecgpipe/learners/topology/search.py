"""The search over wirings, which is the same for every encoding."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.evolution.loop import Leader, Row
from ecgpipe.evolution.selection import select, survivors
from ecgpipe.learners.topology.encoding import Encoding
from ecgpipe.learners.topology.training import Trained, Trainer
from ecgpipe.learners.topology.wiring import Wiring, wire
from ecgpipe.parallel import Workers

if TYPE_CHECKING:
    from ecgpipe.learners.topology.classifier import TopologyClassifier

_TRIES_A_PLACE = 20
_MATES = 8
_CONNECTIONS_A_PENALTY = 1000


@dataclass(frozen=True)
class Member:
    chromosome: Any
    trained: Trained
    error: float
    """1 - fitness."""


@dataclass
class State:
    members: list[Member] = field(default_factory=list)
    seen: set[bytes] = field(default_factory=set)
    trade_off: list[Row] = field(default_factory=list)
    culled: int = 0
    repeats: int = 0


@dataclass(frozen=True)
class WiringSearch:
    settings: "TopologyClassifier"
    encoding: Encoding[Any]
    workers: Workers[Trainer]

    def start(self, rng: np.random.Generator) -> State:
        state = State()
        state.members = self._new_members(
            state, self.settings.population_size, lambda: self.encoding.random(rng)
        )
        if not state.members:
            raise InputError("No random network joins an input to every output. Raise hidden_neurons.")
        return state

    def advance(self, state: State, rng: np.random.Generator) -> State:
        settings, members = self.settings, state.members
        errors = np.array([member.error for member in members])

        def child() -> Any:
            if settings.search == "random":
                return self.encoding.random(rng)
            parent, *mates = (
                members[i].chromosome for i in select(errors, 1 + _MATES, settings.selection, rng)
            )
            if rng.random() < settings.crossover_probability:
                parent = self.encoding.crossover(parent, mates, rng)
            return self.encoding.mutate(parent, rng)

        elite = len(survivors(errors, settings.elitism, "generational"))
        children = self._new_members(state, settings.population_size - elite, child)
        # Where too few new networks can be found, more of the old stay.
        best_first = sorted(members, key=lambda member: member.error)
        state.members = best_first[: settings.population_size - len(children)] + children
        return state

    def leader(self, state: State) -> Leader[Member]:
        best = min(state.members, key=lambda member: member.error)
        row = {
            "evaluations": len(state.seen),
            "train_error": best.trained.train_error,
            "validation_error": best.trained.validation_error,
            "validation_macro_f1": best.trained.macro_f1,
            "connections": best.trained.predictor.connections,
            "fitness": 1 - best.error,
            "mean_fitness": 1 - float(np.mean([member.error for member in state.members])),
        }
        return Leader(best, best.error, row)

    def _new_members(self, state: State, count: int, draw: Callable[[], Any]) -> list[Member]:
        """Draw until `count` chromosomes give connected networks not met before, and train those."""
        chromosomes: list[Any] = []
        wirings: list[Wiring] = []
        for _ in range(count * _TRIES_A_PLACE):
            chromosome = draw()
            wiring = wire(self.encoding.decode(chromosome), self.encoding.n_inputs, self.encoding.n_outputs)
            if wiring is None:
                state.culled += 1
            elif wiring.key in state.seen:
                state.repeats += 1
            else:
                state.seen.add(wiring.key)
                chromosomes.append(chromosome)
                wirings.append(wiring)
                if len(wirings) == count:
                    break
        members = []
        for chromosome, trained in zip(chromosomes, self.workers.map(Trainer.train, wirings), strict=True):
            connections = trained.predictor.connections
            penalty = self.settings.size_penalty * connections / _CONNECTIONS_A_PENALTY
            members.append(Member(chromosome, trained, 1 - trained.macro_f1 + penalty))
            state.trade_off.append({"connections": connections, "validation_macro_f1": trained.macro_f1})
        return members
