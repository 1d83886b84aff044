"""Train a learner on a study, score it, and write what it found."""
