"""The search over wirings for low error and few connections, which is the same for every encoding."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.evolution import pareto
from ecgpipe.evolution.loop import Leader, Row
from ecgpipe.evolution.selection import select
from ecgpipe.learners.topology.encoding import Encoding
from ecgpipe.learners.topology.settings import TopologySettings
from ecgpipe.learners.topology.training import Trainer, WiringScore
from ecgpipe.learners.topology.wiring import Wiring, wire
from ecgpipe.parallel import Workers

_TRIES_A_PLACE = 20
_MATES = 8
_TOURNAMENT_SIZE = 3
# The model comes from the accurate end of the front, so this share of the parents is drawn by error alone.
_SHARE_BY_ERROR = 0.5


@dataclass(frozen=True)
class Member:
    chromosome: Any
    wiring: Wiring
    connections: int
    score: WiringScore


@dataclass
class State:
    members: list[Member] = field(default_factory=list)
    """Best first, in the order of `pareto.best_first`."""
    front: list[Member] = field(default_factory=list)
    """Of all candidates so far, smallest first."""
    seen: set[bytes] = field(default_factory=set)
    trade_off: list[Row] = field(default_factory=list)
    culled: int = 0
    repeats: int = 0


def _objectives(members: list[Member]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([one.score.error for one in members]), np.array([one.connections for one in members])


@dataclass(frozen=True)
class WiringSearch:
    settings: TopologySettings
    encoding: Encoding[Any]
    workers: Workers[Trainer]

    def start(self, rng: np.random.Generator) -> State:
        state = State()
        founders = self._new_members(state, self.settings.population_size, lambda: self.encoding.random(rng))
        if not founders:
            raise InputError("No random network joins an input to every output. Raise hidden_neurons.")
        return self._admit(state, founders)

    def advance(self, state: State, rng: np.random.Generator) -> State:
        settings, members = self.settings, state.members
        places, errors = np.arange(1.0, len(members) + 1), _objectives(members)[0]

        def child() -> Any:
            if settings.search == "random":
                return self.encoding.random(rng)
            ranking = errors if rng.random() < _SHARE_BY_ERROR else places
            drawn = select(ranking, 1 + _MATES, settings.selection, rng, _TOURNAMENT_SIZE)
            parent, *mates = (members[place] for place in drawn)
            chromosome = parent.chromosome
            if rng.random() < settings.crossover_probability:
                # Networks from opposite ends of the front have little to give each other.
                mates.sort(key=lambda mate: (mate is parent, abs(mate.connections - parent.connections)))
                chromosome = self.encoding.crossover(chromosome, [mate.chromosome for mate in mates], rng)
            return self.encoding.mutate(chromosome, rng)

        count = max(1, settings.population_size - settings.elitism)
        return self._admit(state, self._new_members(state, count, child))

    def leader(self, state: State) -> Leader[None]:
        """The curve follows the network with the lowest error. The model is chosen from the last front."""
        best = state.front[-1]
        row = {
            "evaluations": len(state.seen),
            "train_error": best.score.train_error,
            "validation_error": best.score.validation_error,
            "validation_macro_f1": best.score.macro_f1,
            "connections": best.connections,
            "fitness": 1 - best.score.error,
            "mean_fitness": 1 - float(_objectives(state.members)[0].mean()),
        }
        return Leader(None, best.score.error, row)

    def _admit(self, state: State, children: list[Member]) -> State:
        """Parents and children compete for the places in the next generation."""
        rivals, known = state.members + children, state.front + children
        order = pareto.best_first(*_objectives(rivals))
        state.members = [rivals[index] for index in order[: self.settings.population_size]]
        state.front = [known[index] for index in pareto.front(*_objectives(known))]
        return state

    def _new_members(self, state: State, count: int, draw: Callable[[], Any]) -> list[Member]:
        """Draw until `count` chromosomes give connected networks not met before, and score those."""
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
        scored = zip(chromosomes, wirings, self.workers.map(Trainer.score, wirings), strict=True)
        members = [
            Member(chromosome, wiring, wiring.connections, score) for chromosome, wiring, score in scored
        ]
        state.trade_off += [
            {"connections": one.connections, "validation_macro_f1": one.score.macro_f1} for one in members
        ]
        return members
