"""A multi-class SVM whose kernel, kernel parameters and C are evolved."""

from ecgpipe.learners.svm_ga.classifier import EvolvedSVC

__all__ = ["EvolvedSVC"]
