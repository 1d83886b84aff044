"""A genetic algorithm evolves a network's wiring, and backpropagation trains each candidate."""

from ecgpipe.learners.topology.classifier import TopologyClassifier

__all__ = ["TopologyClassifier"]
