"""Fit learners on a study, blend them and calibrate them. Nothing here reads the test split."""
