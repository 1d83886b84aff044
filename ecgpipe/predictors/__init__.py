"""Trained models as plain arrays, and the arithmetic that applies them. No training happens here."""
