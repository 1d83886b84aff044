"""Scores, model files, plots and reports."""
