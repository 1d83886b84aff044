"""NEAT (Stanley and Miikkulainen, 2002): topology and weights evolve together from minimal networks."""

from ecgpipe.learners.neat.classifier import NeatClassifier

__all__ = ["NeatClassifier"]
