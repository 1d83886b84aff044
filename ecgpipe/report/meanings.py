"""One plain sentence for each learner, class, part and term that the report names."""

from collections.abc import Mapping

from ecgpipe.analysis.page_words import BEATS, DIAGNOSES, in_sentence

_LEARNERS = {
    "champion": "A blend of the learners that did best on the validation patients. It is the model to use.",
    "baseline": "Gradient-boosted trees: a strong standard method, with no evolution, for the others to match.",
    "backprop": "A neural network with fixed wiring, whose weights are trained by gradient descent.",
    "ga": "A network with fixed wiring, whose weights a genetic algorithm breeds.",
    "hill_climb": "A network with fixed wiring, improved by keeping each random change that helps.",
    "tuned_backprop": "Gradient descent, with its learning rate and momentum chosen by a genetic algorithm.",
    "downsample": "A network that reads the raw beat, retrained on fewer and fewer samples of it.",
    "neat": "A network whose neurons, connections and weights all evolve from almost nothing.",
    "svm_ga": "A support vector machine whose kernel a genetic algorithm chooses.",
    "topology_matrix": "A network whose wiring evolves, written as a matrix of connections.",
    "topology_list": "A network whose wiring evolves, written as a list of each neuron's connections.",
    "topology_lsystem": "A network whose wiring evolves, grown from rewriting rules (an L-system).",
    "topology": "A network whose wiring evolves, and whose weights are trained by gradient descent.",
}
_RECORD_CLASSES = {
    **{code: f"{name}." for code, name in DIAGNOSES.items()},
    "normal": "A recording that its source labels normal.",
    "atrial_fibrillation": "An irregular rhythm with no P waves.",
    "other": "Anything that fits none of the other classes.",
    "noisy": "Too noisy to classify.",
    "infarction": "Myocardial infarction: a heart attack, old or recent.",
    "supraventricular": "A patient with arrhythmias that start above the ventricles.",
    "st_t_change": "A patient with changes of the ST segment or T wave.",
    "sudden_death": "A patient who had a cardiac arrest during the recording.",
}
TERMS = {
    "Training, validation and test": "Models learn from the training patients, and choices are made on the "
    "validation patients. The test patients only score the result.",
    "Precision and recall": "Of the cases that were called a class, the share that truly are; and of those that "
    "truly are, the share that was called so.",
    "F1": "The harmonic mean of a class's precision and recall, from 0 to 1. Macro or mean F1 averages the classes, "
    "so that a rare one counts as much as a common one.",
    "AUC": "The chance that a case of a class gets a higher probability than a case outside it. Guessing gives 0.5.",
    "95% interval": "The range of the score over 1,000 random redraws of the test patients (a bootstrap).",
    "Paired difference": "The 95% interval of a learner's score less the best one's, on the same redraws. The "
    "learner is worse if the interval leaves out zero, and else within noise.",
    "Size": "How many learned numbers a model holds: a network's connections and biases, the nodes of trees, or the "
    "values of support vectors.",
    "Flagged": "For a source of normal records with no beat labels: the share of its records in which any beat is "
    "called abnormal. Such a source is left out of the headline score and the counts of patients.",
    "External set": "Another database, on which nothing was trained or chosen.",
    "Patient names": "A name such as 201+202 is one person who has records under both numbers. Where a study has "
    "several databases, a name starts with its database.",
}


def learner_meaning(block: str) -> str:
    """A block such as ga_large runs the learner `ga` with other settings."""
    fitting = max((name for name in _LEARNERS if f"{block}_".startswith(f"{name}_")), key=len, default=None)
    if fitting is None:
        return "A learner of this project's own. See its block in params.yaml."
    return _LEARNERS[fitting] + " It has its own settings in params.yaml." * (fitting != block)


def class_meaning(name: str, symbols: Mapping[str, str] | None) -> str:
    """`symbols` gives the class of each annotation symbol, where beats are labelled one by one."""
    if symbols is None:
        return _RECORD_CLASSES.get(name, "A label from the study's source.")
    known = "{}. {} ".format(*BEATS[name]) if name in BEATS else ""
    own = [symbol for symbol, label in symbols.items() if label == name]
    return f"{known}Annotated as {', '.join(own)}." if own else known.strip()


def class_title(name: str, symbols: Mapping[str, str] | None) -> str:
    """A class's name, with a code such as V or MI spelled out."""
    known = DIAGNOSES if symbols is None else {code: meaning.name for code, meaning in BEATS.items()}
    return f"{name} ({in_sentence(known[name])})" if name in known else name
