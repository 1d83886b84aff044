"""The eight mutations. Random numbers are drawn in NumPy, and one kernel applies them in place."""

import numpy as np

from ecgpipe.evolution.variation import Distribution, noise
from ecgpipe.jit import kernel
from ecgpipe.learners.neat.genome import Genomes, scramble

(
    ADD_NEURON,
    ADD_SYNAPSE,
    TOGGLE_NEURON,
    TOGGLE_SYNAPSE,
    PERTURB_WEIGHT,
    PERTURB_BIAS,
    CHANGE_ACTIVATION,
    PERTURB_PARAMETER,
) = range(8)
# Each step is scaled by a draw from this range, even on a log scale, so coarse and fine moves both go on.
STEP_RANGE = 10.0
# A neuron's parameters perturb more gently than its weights, because they scale all of those at once.
PARAMETER_STEP = 0.5
_IDS_PER_SYNAPSE = 8


def mutate(
    genomes: Genomes,
    rows: np.ndarray,
    rates: np.ndarray,
    rng: np.random.Generator,
    *,
    n_outputs: int,
    activations: np.ndarray,
    scale: float,
    distribution: Distribution,
) -> None:
    """Mutate the genomes in `rows`. `rates` is the mean number of each mutation in a genome."""
    counts = rng.poisson(rates, (len(rows), len(rates)))
    which, kinds = np.divmod(np.arange(counts.size).repeat(counts.ravel()), len(rates))
    draws = rng.random((len(kinds), 4))
    steps = scale * noise(distribution, len(kinds), rng) * STEP_RANGE ** -draws[:, 3]
    apply_mutations(genomes, rows[which], kinds, draws, steps, n_outputs, activations)


@kernel
def apply_mutations(
    genomes: Genomes,
    rows: np.ndarray,
    kinds: np.ndarray,
    draws: np.ndarray,
    steps: np.ndarray,
    n_outputs: int,
    activations: np.ndarray,
) -> None:
    """Three draws in [0, 1) say where each mutation falls. One that finds no place does nothing."""
    n_inputs = genomes.inputs.shape[1]
    for index in range(len(rows)):
        row, kind, step = rows[index], kinds[index], steps[index]
        first, second, third = draws[index, 0], draws[index, 1], draws[index, 2]
        neurons, synapses = genomes.neurons[row], genomes.synapses[row]
        if kind <= ADD_SYNAPSE and (
            genomes.n_synapses[row] + 2 > len(synapses)
            or (kind == ADD_NEURON and genomes.n_neurons[row] == len(neurons))
        ):
            _forget_disabled(genomes, row)
        n_neurons, n_synapses = genomes.n_neurons[row], genomes.n_synapses[row]
        n_hidden = n_neurons - n_outputs
        # Of two neurons drawn, and of two synapses' targets, the weaker mutates. Equals are equally likely.
        choices = n_neurons if kind in (ADD_SYNAPSE, PERTURB_BIAS) else n_hidden
        place, rival = int(first * choices), int(second * choices)
        if neurons[rival].strength < neurons[place].strength:
            place = rival
        link, rival = int(first * n_synapses), int(second * n_synapses)
        if n_synapses and (
            neurons[synapses[rival].target - n_inputs].strength
            < neurons[synapses[link].target - n_inputs].strength
        ):
            link = rival
        neuron, synapse = neurons[place], synapses[link]
        activation = activations[int(third * len(activations))]

        if kind == ADD_SYNAPSE:
            # Inputs may far outnumber hidden neurons, so each group gets half of the draws.
            earlier = min(place, n_hidden)
            if earlier and third >= 0.5:
                source = n_inputs + int((2 * third - 1) * earlier)
            else:
                source = int(2 * third % 1 * n_inputs)
            _connect(genomes, row, source, n_inputs + place, step)
        elif kind == PERTURB_BIAS:
            neuron.bias += step
        elif kind == TOGGLE_NEURON:
            if n_hidden and third >= 0.5:
                neuron.enabled = not neuron.enabled
            elif n_synapses and synapse.source < n_inputs:
                genomes.inputs[row, synapse.source] = not genomes.inputs[row, synapse.source]
        elif kind == CHANGE_ACTIVATION and n_hidden:
            neuron.activation = activation
        elif kind == PERTURB_PARAMETER and n_hidden:
            neuron.parameters[neuron.activation] += PARAMETER_STEP * step
        elif kind == ADD_NEURON and n_synapses:
            _split(genomes, row, link, activation, step, n_outputs)
        elif kind == TOGGLE_SYNAPSE and n_synapses:
            synapse.enabled = not synapse.enabled
        elif kind == PERTURB_WEIGHT and n_synapses:
            synapse.weight += step


@kernel
def _node_id(neurons: np.ndarray, n_inputs: int, node: int | np.int64) -> int:
    return int(node) if node < n_inputs else neurons[node - n_inputs].id


@kernel
def _connect(
    genomes: Genomes, row: int, source: int | np.int64, target: int | np.int64, weight: float
) -> None:
    """Add a synapse, if there is room. If its gene is there already, it is enabled or made stronger."""
    neurons, synapses, count = genomes.neurons[row], genomes.synapses[row], genomes.n_synapses[row]
    n_inputs = genomes.inputs.shape[1]
    innovation = _node_id(neurons, n_inputs, target) << 32 | _node_id(neurons, n_inputs, source)
    place = 0
    while place < count and synapses[place].innovation < innovation:
        place += 1
    if place < count and synapses[place].innovation == innovation:
        weight += synapses[place].weight * synapses[place].enabled
    elif count == len(synapses):
        return
    else:
        for later in range(count, place, -1):
            synapses[later] = synapses[later - 1]
        genomes.n_synapses[row] += 1
    synapse = synapses[place]
    synapse.innovation, synapse.source, synapse.target = innovation, source, target
    synapse.weight, synapse.enabled = weight, True


@kernel
def _split(genomes: Genomes, row: int, link: int, activation: int, bias: float, n_outputs: int) -> None:
    """Put a new neuron in a synapse's place, with weight 1 in and the old weight out."""
    neurons, synapses, count = genomes.neurons[row], genomes.synapses[row], genomes.n_neurons[row]
    n_inputs, old = genomes.inputs.shape[1], synapses[link]
    if not old.enabled or count == len(neurons) or genomes.n_synapses[row] + 2 > len(synapses):
        return
    low = max(_node_id(neurons, n_inputs, np.int64(old.source)) + 1, n_inputs)
    high = neurons[min(old.target - n_inputs, count - n_outputs)].id
    if low >= high:
        return
    # The same split gives the same id in every genome; splitting it again takes the next of a fixed series.
    place = new_id = 0
    for again in range(_IDS_PER_SYNAPSE):
        new_id = low + np.int64(scramble(np.uint64(old.innovation + (again << 29))) >> np.uint64(1)) % (
            high - low
        )
        place = 0
        while neurons[place].id < new_id:
            place += 1
        if neurons[place].id != new_id:
            break
    else:
        return

    for later in range(count, place, -1):
        neurons[later] = neurons[later - 1]
    genomes.n_neurons[row] += 1
    neuron, node = neurons[place], n_inputs + place
    neuron.id, neuron.bias, neuron.strength, neuron.activation, neuron.enabled = (
        new_id,
        bias,
        0,
        activation,
        True,
    )
    for index in range(len(neuron.parameters)):
        neuron.parameters[index] = 1
    for index in range(genomes.n_synapses[row]):
        synapses[index].source += synapses[index].source >= node
        synapses[index].target += synapses[index].target >= node
    source, target, weight = np.int64(old.source), np.int64(old.target), np.float64(old.weight)
    old.enabled = False
    _connect(genomes, row, source, node, 1.0)
    _connect(genomes, row, node, target, weight)


@kernel
def _forget_disabled(genomes: Genomes, row: int) -> None:
    """Make room in a full genome by dropping the genes that it does not express."""
    inputs, neurons, synapses = genomes.inputs[row], genomes.neurons[row], genomes.synapses[row]
    moved_to = np.empty(len(inputs) + len(neurons), np.int64)
    for node in range(len(inputs)):
        moved_to[node] = node if inputs[node] else -1
        inputs[node] = True
    kept = 0
    for place in range(genomes.n_neurons[row]):
        moved_to[len(inputs) + place] = len(inputs) + kept if neurons[place].enabled else -1
        if neurons[place].enabled:
            neurons[kept] = neurons[place]
            kept += 1
    genomes.n_neurons[row] = kept
    kept = 0
    for index in range(genomes.n_synapses[row]):
        synapse = synapses[index]
        synapse.source, synapse.target = moved_to[synapse.source], moved_to[synapse.target]
        if synapse.enabled and synapse.source >= 0 and synapse.target >= 0:
            synapses[kept] = synapse
            kept += 1
    genomes.n_synapses[row] = kept
