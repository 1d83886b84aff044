"""From a connection matrix to the network that it stands for: pruned, and in a standard order."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_REFINEMENTS = 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Wiring:
    """Hidden and output neurons, numbered in the order in which they are updated."""

    from_inputs: np.ndarray
    """bool (neurons, inputs)."""
    from_neurons: np.ndarray
    """bool (neurons, neurons), with targets in rows."""
    outputs: np.ndarray

    @property
    def has_loop(self) -> bool:
        return bool(np.triu(self.from_neurons).any())

    @property
    def connections(self) -> int:
        return int(self.from_inputs.sum() + self.from_neurons.sum())

    @cached_property
    def key(self) -> bytes:
        """The same for chromosomes that give the same network."""
        parts = (self.outputs, self.from_inputs, self.from_neurons)
        return hashlib.blake2b(b"".join(part.tobytes() for part in parts), digest_size=16).digest()


def useful_neurons(links: np.ndarray, n_inputs: int, n_outputs: int) -> np.ndarray:
    """True for each hidden or output neuron that lies on a path from an input to an output."""
    among = links[n_inputs:, n_inputs:]
    is_output = np.arange(len(among)) >= len(among) - n_outputs
    return _spread(links[:n_inputs, n_inputs:].sum(axis=0) > 0, among) & _spread(is_output, among.T)


def wire(links: np.ndarray, n_inputs: int, n_outputs: int) -> Wiring | None:
    """None if some output has no path from an input. Links into inputs mean nothing."""
    useful = useful_neurons(links, n_inputs, n_outputs)
    if not useful[-n_outputs:].all():
        return None
    kept = n_inputs + np.flatnonzero(useful)
    kept = kept[_standard_order(links[:n_inputs, kept], links[kept][:, kept], n_outputs)]
    order = _update_order(links[:n_inputs, kept].sum(axis=0) > 0, links[kept][:, kept], n_outputs)
    kept = kept[order]
    return Wiring(links.T[kept, :n_inputs], links.T[kept][:, kept], np.argsort(order)[-n_outputs:])


def _spread(reached: np.ndarray, links: np.ndarray) -> np.ndarray:
    newest = reached
    while newest.any():
        newest = links[newest].any(axis=0) & ~reached
        reached = reached | newest
    return reached


def _mix(numbers: np.ndarray) -> np.ndarray:
    numbers = (numbers ^ (numbers >> np.uint64(31))) * _MIXER
    return (numbers ^ (numbers >> np.uint64(29))) * _MIXER


def _standard_order(inputs: np.ndarray, among: np.ndarray, n_outputs: int) -> np.ndarray:
    """Hidden neurons sorted by a hash of their surroundings, so that their numbering does not matter."""
    n, n_hidden = len(among), len(among) - n_outputs
    names = _mix(np.arange(1, len(inputs) + n_outputs + 1, dtype=np.uint64))
    colours = names[n_outputs:] @ inputs
    colours[n_hidden:] += names[:n_outputs]
    for _ in range(_REFINEMENTS):
        colours = _mix(colours + _mix(colours @ among) + among @ _mix(colours))
    return np.concatenate([np.argsort(colours[:n_hidden], kind="stable"), np.arange(n_hidden, n)])


def _update_order(fed: np.ndarray, among: np.ndarray, n_outputs: int) -> np.ndarray:
    """Sources before targets. A loop is entered at the hidden neuron that waits for the fewest others."""
    n = len(among)
    waiting, is_output = among.sum(axis=0), np.arange(n) >= n - n_outputs
    order: list[int] = []
    unplaced, fed = np.ones(n, bool), fed.copy()
    while unplaced.any():
        ready = np.flatnonzero(unplaced & (waiting == 0))
        if len(ready) == 0:
            ready = np.where(unplaced & fed, waiting + n * is_output, np.inf).argmin(axis=0, keepdims=True)
        order.extend(ready)
        unplaced[ready] = False
        waiting -= among[ready].sum(axis=0)
        fed |= among[ready].any(axis=0)
    return np.array(order, np.int64)
